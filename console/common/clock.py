"""How the console tells that the time of day has been set back."""

SET_BACK_S = 60
"""A stored time that lies further ahead than this is from before the clock was set back."""
