import json
import re
import zlib

import pyperf

TEXT = "one line of text\n" * 100
NUMBERS = [(n * 7919) % 1009 for n in range(500)]


def mix():
    value = 1
    for _ in range(1000):
        value = value * 31 % 251


runner = pyperf.Runner()
runner.bench_func("mix", mix)
runner.bench_func("checksum", zlib.crc32, TEXT.encode())
runner.bench_func("words", re.compile(r"\w+").findall, TEXT)
runner.bench_func("sort", sorted, NUMBERS)
runner.bench_func("encode", json.dumps, NUMBERS)
