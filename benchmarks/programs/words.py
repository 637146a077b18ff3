"""Count words and sort them, then work on until the process has used `slowdown` percent more CPU.

Arguments: SIZE SLOWDOWN, or else the file `settings` holds them.
"""

import os
import sys
import time
from pathlib import Path

size, slowdown = map(int, sys.argv[1:] or Path("settings").read_text().split())
counts = {}
for number in range(size):
    word = "w" + str(number * 7919 % 5003)
    counts[word] = counts.get(word, 0) + 1
ranking = sorted(counts, key=counts.get)

until = time.process_time() * (1 + slowdown / 100)
while time.process_time() < until:
    pass
os._exit(0)  # so that no shutdown dilutes the slowdown
