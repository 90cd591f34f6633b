"""What every REST endpoint shares. Each app keeps its own endpoints in its `api.py`."""
