"""What Celery needs to run on the control database: its queue, transport and schedule."""
