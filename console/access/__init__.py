"""Who may use the cluster, and what they did to it."""
