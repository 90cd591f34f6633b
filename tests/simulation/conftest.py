import pytest

from tests.simulation.calm import Calm
from tests.simulation.virtual_time import run_in_virtual_time
from tests.support.nodes import DirectNode


@pytest.fixture(scope="module")
def five_nodes(postgres):
    nodes = {f"n{number}": DirectNode(postgres.create_database()) for number in range(1, 6)}
    yield nodes
    for node in nodes.values():
        node.connection.close()


@pytest.fixture
def nodes(five_nodes):
    return dict(list(five_nodes.items())[:3])


@pytest.fixture(scope="module")
def ready_nodes(five_nodes):
    """Three nodes whose functions are installed only once, for a file of many short scenes."""
    nodes = dict(list(five_nodes.items())[:3])
    for node in nodes.values():
        node.reset()
    return nodes


@pytest.fixture
def play(nodes):
    def play(scene, **options):
        async def run():
            calm = Calm(0, nodes, 3)
            await calm.start(options)
            await scene(calm)

        for node in nodes.values():
            node.reset()
        run_in_virtual_time(run())

    return play
