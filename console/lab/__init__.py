"""Whatever sends traffic of its own at the cluster: drills, experiments, Verify and the demo."""
