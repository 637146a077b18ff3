"""The expressions of `agent/growing.py` in another language, for the program of a finding."""

import ast
import json
import re
from typing import NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")


class Forms(NamedTuple):
    """In each, `ONE` stands for what is inside, and `TYPE` for the type of the whole value."""

    repeated_text: str
    number_as_text: str
    items: str
    pairs: str
    joined_texts: str
    joined_items: str
    joined_pairs: str
    """These three put together what `ONE` is for each `i` below `n`."""


def translated(expression: str, forms: Forms, type_name: str = "") -> str:
    def filled(form: str, inside: str) -> str:
        return inside.join(part.replace("TYPE", type_name) for part in form.split("ONE"))

    def of(node: ast.expr | None) -> str:
        match node:
            case ast.Constant(value):
                return json.dumps(value, ensure_ascii=bool(_SURROGATE.search(str(value))))
            case ast.BinOp(left, ast.Mult(), ast.Name("n")):
                is_a_list = isinstance(left, ast.List)
                return filled(forms.joined_items if is_a_list else forms.repeated_text, of(left))
            case ast.BinOp(left, operator, right):
                return f"{of(left)} {'+' if isinstance(operator, ast.Add) else '*'} {of(right)}"
            case ast.UnaryOp(_, inside):
                return f"-({of(inside)})" if isinstance(inside, ast.BinOp) else f"-{of(inside)}"
            case ast.List(items):
                return filled(forms.items, ", ".join(map(of, items)))
            case ast.Dict(keys, values):
                pairs = (f"{key_of(key)}: {of(one)}" for key, one in zip(keys, values, strict=True))
                return filled(forms.pairs, ", ".join(pairs))
            case ast.ListComp(_, [_, inner]):
                return filled(forms.joined_items, of(inner.iter))
            case ast.Call(ast.Attribute(_, "join"), [ast.GeneratorExp(text)]):
                return filled(forms.joined_texts, of(text))
            case ast.Call(ast.Name("dict"), [ast.GeneratorExp(_, [_, inner])]):
                return filled(forms.joined_pairs, of(vars(inner.iter)["func"].value))
            case ast.Call(ast.Name("str")):
                return forms.number_as_text
            case ast.Name("i") if "]" in type_name:  # Go mixes no sorts of numbers
                return f"{type_name.rpartition(']')[2]}(i)"
        return ast.unparse(node) if node else ""

    def key_of(key: ast.expr | None) -> str:
        """JavaScript, which has no types here, needs brackets around a key that is worked out."""
        return of(key) if type_name or isinstance(key, ast.Constant) else f"[{of(key)}]"

    return of(ast.parse(expression, mode="eval").body)
