"""Transactions, whether they come as TransactWriteItems, TransactGetItems or PartiQL."""
