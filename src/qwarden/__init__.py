"""How far can someone who stands between a learner and its world steer it?

The public names are listed in `__init__.pyi`. Each is imported on first use, so `import qwarden` loads no Numba,
SciPy or plotting library. The water tools are in `qwarden.water`.
"""

import lazy_loader

from qwarden.common.writable import provide_caches
from qwarden.version import __version__ as __version__

provide_caches()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
