"""The web process: daphne, its limits on request bodies, and its place on the network."""
