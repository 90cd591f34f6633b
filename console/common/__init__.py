"""What every part of the console builds on. Nothing here knows of a feature."""
