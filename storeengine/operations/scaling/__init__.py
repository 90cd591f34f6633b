"""Auto scaling as AWS clients set it: through Application Auto Scaling, or for a global table's replicas."""
