"""FIFO queues: what they add to the bins, rows and receives of standard queues."""
