"""Building model folders. Nothing here is needed to classify."""
