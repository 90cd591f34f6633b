"""The history of tables with recovery: timelines of items, and the changes between moments."""
