"""What faults on Regions did to the writes of a run, be they its own or a command's."""
