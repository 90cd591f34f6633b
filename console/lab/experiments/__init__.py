"""Short guided experiments that show why the store behaves as it does."""
