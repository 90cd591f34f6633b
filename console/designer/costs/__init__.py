"""The price list, what live tables cost, and their auto scaling."""
