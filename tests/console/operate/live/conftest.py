import pytest


@pytest.fixture(autouse=True)
def _committed(transactional_db):
    """The feed reads and listens on connections of its own, so it sees only what is committed."""
