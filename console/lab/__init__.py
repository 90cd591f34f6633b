"""Whatever sends traffic of its own at the cluster: drills, experiments and the demo."""
