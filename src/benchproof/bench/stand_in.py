"""Stands in for `benchproof` on PYTHONPATH, so that `benchproof.bench` needs no installing.

The interpreter's own benchproof, if it has one, takes this module's place.
"""

import os
import sys

if __name__ == "benchproof":
    _folder, _path = os.path.dirname(__file__), sys.path[:]
    _stand_in = sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in _path if entry != _folder]
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
        __path__ = [os.path.join(_folder, "_benchproof")]
        sys.modules[__name__] = _stand_in
    finally:
        sys.path[:] = _path
