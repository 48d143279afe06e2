"""The project's images as vectors under a run."""
