"""The analyses of Banovac et al. 2025, and the tests of whether they measure the lab."""
