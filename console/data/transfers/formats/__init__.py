"""Files of items, read and written a row at a time. Nothing here needs Django or a cluster."""
