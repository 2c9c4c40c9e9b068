"""Pictures of a cell: the network's three views, their heatmaps, and the map of faults."""
