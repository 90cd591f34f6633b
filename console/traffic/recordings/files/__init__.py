"""The file of a recording, and all that is worked out from one: differences and prices. No Django."""
