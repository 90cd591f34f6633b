"""Sandboxes: making and deleting them. `storeengine.sandboxes` says how they are kept apart."""
