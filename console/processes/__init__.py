"""The entry points of `api`, `web`, `engine` and `worker`. Only here are features wired together."""
