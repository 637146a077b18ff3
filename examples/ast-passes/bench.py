"""A small optimizing compiler, timed stage by stage on a module of the standard library."""

import ast
import inspect
import marshal
import uuid

import passes

from benchproof import bench

suite = bench.Suite("compiler")
SOURCE = inspect.getsource(uuid)


@suite.pipeline(size=passes.size)
def optimize(stages):
    stages.units(line=SOURCE.count("\n"))
    with stages.phase("parse"):
        tree = ast.parse(SOURCE)
    for one in (passes.strip_docstrings, passes.fold_constants, passes.drop_asserts):
        tree = stages.run_pass(one.__name__, one, tree)
    with stages.phase("compile"):
        code = compile(tree, "uuid.py", "exec")
    stages.memory("bytecode", len(marshal.dumps(code)))


if __name__ == "__main__":
    bench.main(suite)
