"""The commands that write, compare and price the files of recordings."""
