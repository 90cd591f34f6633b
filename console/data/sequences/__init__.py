"""The REST routes and the page for sequences. `storeengine.sequences` does the work."""
