"""Three passes over Python's syntax tree."""

import ast
import operator

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def size(tree):
    return sum(1 for _ in ast.walk(tree))


def strip_docstrings(tree):
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node) is not None and len(node.body) > 1:
            del node.body[0]
    return tree


class _Folder(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        values = [getattr(side, "value", None) for side in (node.left, node.right)]
        constant = all(isinstance(side, ast.Constant) for side in (node.left, node.right))
        if constant and type(node.op) in OPERATORS and all(type(v) is int for v in values):
            return ast.copy_location(ast.Constant(OPERATORS[type(node.op)](*values)), node)
        return node


def fold_constants(tree):
    return _Folder().visit(tree)


class _Asserts(ast.NodeTransformer):
    def visit_Assert(self, node):
        return ast.copy_location(ast.Pass(), node)


def drop_asserts(tree):
    return _Asserts().visit(tree)
