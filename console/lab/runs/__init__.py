"""What drills, experiments and Verify share: a run that a worker carries out and cleans up after.

A new kind of run is a model that extends `BaseRun`, a `Runner` with its `work`, and a job that calls `tend`.
"""
