"""What every reader of users' files shares: turning bytes into text, and limits. It needs no Django."""
