"""What a change would do, measured by running a recording's requests again on copies of its tables."""
