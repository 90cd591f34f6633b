"""The engine's work for global tables: shipping writes, listing those that lose, and changes of members."""
