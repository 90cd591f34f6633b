"""The `web` process."""

from console.web.server import serve

if __name__ == "__main__":
    serve()
