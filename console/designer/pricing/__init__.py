"""The monthly bill of a design, of one kind of item, or of a demand curve."""
