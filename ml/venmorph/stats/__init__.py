"""Statistics on results: groups, donors and raters."""
