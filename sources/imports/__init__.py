"""One pipeline for every source, with an outcome for each item."""
