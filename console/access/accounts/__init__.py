"""Who may use the cluster: users, REST tokens and AWS keys."""
