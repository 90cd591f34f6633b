"""A process's connection to the nodes, kept in step with the control database."""
