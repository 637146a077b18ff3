import sys

# `python -m` puts the current folder first, where a project may have a library that we use too.
if not sys.flags.safe_path:
    sys.path.append(sys.path.pop(0))

from benchproof.cli.main import main

main()
