"""Recording the endpoint's traffic in the control database, and reading it back."""
