"""A deployment on four machines, made of network namespaces and cut by packet filters."""
