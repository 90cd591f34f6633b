"""A morning at the shop: `python scenario.py flawed`, or `mended`. It asserts nothing."""

import argparse
import uuid
from importlib import import_module

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("service", choices=["flawed", "mended"])
shop = import_module(parser.parse_args().service)

shop.import_catalogue(
    [
        {"sku": "beans", "name": "House blend, 1 kg", "stock": 40},
        {"sku": "grinder", "name": "Hand grinder", "stock": 3},
        {"sku": "kettle", "name": "Gooseneck kettle", "stock": 0},
    ]
)

for sku, quantity, cents in [("kettle", 1, 4500), ("beans", 2, 4800), ("grinder", 1, 6900)]:
    if not shop.place_order("ada", str(uuid.uuid4()), sku, quantity, cents):
        print(f"Sorry, we are out of {sku}.")

shop.handle_waiting_events()
shop.write_statement("ada")

for order in shop.order_history("ada"):
    print(f"{order['placed_at']}  {order['quantity']} x {order['sku']}")
