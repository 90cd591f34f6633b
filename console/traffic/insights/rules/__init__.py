"""When each insight is raised. No Django and no I/O."""
