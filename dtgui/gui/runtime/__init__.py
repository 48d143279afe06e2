"""Workers, tasks and the helper process: all that runs beside the GUI thread."""
