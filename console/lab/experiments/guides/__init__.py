"""One module for each experiment, whose EXPERIMENT `console.lab.experiments.library` finds."""
