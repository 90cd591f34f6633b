"""The `ringside` command. It starts without Django, which each subcommand loads only if it must."""
