"""Controls that show the project's images."""
