"""Makes `import benchproof` give the release that is measuring, whatever else is installed."""

import os
import sys

sys.path.insert(0, os.path.abspath(f"{__file__}/../../../../../.."))
try:
    del sys.modules[__name__]
    __import__(__name__)
finally:
    del sys.path[0]
