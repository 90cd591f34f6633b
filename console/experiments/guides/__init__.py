"""One module for each experiment, whose EXPERIMENT `console.experiments.library` finds."""
