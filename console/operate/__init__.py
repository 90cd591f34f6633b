"""What operators watch and start: live feeds, replication, monitoring, scrubs and rebuilds."""
