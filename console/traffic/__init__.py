"""The traffic of users' applications: each request, its pattern and its cost."""
