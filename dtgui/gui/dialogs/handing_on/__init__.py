"""The dialogs that take results out of a project."""
