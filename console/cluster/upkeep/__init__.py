"""The duties that the engine and the worker have towards the cluster as a whole."""
