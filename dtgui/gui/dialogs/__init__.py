"""The dialogs. None blocks the event loop."""
