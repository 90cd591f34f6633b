class ArchiveError(Exception):
    """Why a backup or a restore cannot go on, in words for whoever asked for it."""


class DamagedError(ArchiveError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The archive is damaged: {cause}.")
