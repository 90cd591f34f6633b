"""A shake's report as a page, and as files."""
