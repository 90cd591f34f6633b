"""How the cluster is doing, as a report and as a verdict."""
