"""Learn a distance between pictures from the words that come with them.

The names in `__init__.pyi` are the public interface; see docs/python.md. Each loads on first use,
so that importing dtgui costs nothing.
"""

import os
import sys

import lazy_loader

if sys.platform == "darwin":
    # faiss and scikit-learn each bring a libomp.dylib. The first variable lets both load, as their
    # maintainers advise. The second starts no worker threads, which is where the two then crash.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    os.environ.setdefault("OMP_NUM_THREADS", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
