#!/usr/bin/env python
"""The same command as `ringside`."""

from console.commands.main import main

if __name__ == "__main__":
    main()
