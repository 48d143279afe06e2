"""Neural networks: finding their weights, assembling their graphs, and running them."""
