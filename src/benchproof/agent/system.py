"""The seam to what only Linux has: CPU affinity, `/proc`, inotify and the like.

Without those, benchmarks and servers still take turns. `BENCHPROOF_PORTABLE=1` switches them off on
Linux too, which is how that path is tested.
"""

import os
import sys

LINUX = sys.platform == "linux" and not os.environ.get("BENCHPROOF_PORTABLE")
