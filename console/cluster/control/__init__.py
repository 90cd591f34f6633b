"""What every process reads from the control database: its release, the ring and the disks."""
