# Computed by Ringside's own code: run it with the Python that Ringside is installed in.
from console.lab.experiments.lookups import RING_SIZES, moved_by_a_new_node, routing, walk

BITS, START, KEY, NODES, SEED = 4, 0, 13, 6, 1

print(walk(bits=BITS, start=START, key=KEY))
for nodes in RING_SIZES:
    print(routing(nodes, seed=SEED))
print(moved_by_a_new_node(nodes=NODES, seed=SEED))
