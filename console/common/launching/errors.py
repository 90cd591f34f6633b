class LaunchError(Exception):
    """A reason not to go on, worded as one line for the person at the terminal."""
