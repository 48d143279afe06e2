"""The window: pages, item models and workers. The only package that imports Qt."""
