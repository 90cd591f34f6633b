"""Running a user's command in a sandbox: finding a cluster, the command's variables, and its process."""
