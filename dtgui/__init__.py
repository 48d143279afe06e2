"""Learn a distance between pictures from the words that come with them.

The names in `__init__.pyi` are the public interface; see docs/python.md. Each loads on first use,
so that importing dtgui costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
