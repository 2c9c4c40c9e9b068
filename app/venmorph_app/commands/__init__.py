"""One module for each command. Each has `add_to(subparsers)` and imports its heavy parts late."""
