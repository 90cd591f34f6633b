"""Table designs and what they cost. Only `designs`, `costs`, `live_tables` and `web` use Django."""
