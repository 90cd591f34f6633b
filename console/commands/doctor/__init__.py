"""`ringside doctor`: checks of a data folder or a deployment. None of them changes anything."""
