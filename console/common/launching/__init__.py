"""How the cluster's processes talk to the launcher that started them."""
