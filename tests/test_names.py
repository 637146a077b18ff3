"""A name means one thing, and a language is known in one place."""

import ast
from collections import Counter
from pathlib import Path

import benchproof

SOURCE = Path(benchproof.__file__).parent


def test_no_two_public_classes_share_a_name():
    nodes = (node for file in SOURCE.rglob("*.py") for node in ast.parse(file.read_text()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_only_the_table_reaches_into_a_languages_folder():
    languages = [folder.name for folder in SOURCE.glob("runtimes/*/") if folder.name[0] != "_"]
    strangers = [
        (file.name, name)
        for file in SOURCE.rglob("*.py")
        for name in languages
        if f"benchproof.runtimes.{name}" in file.read_text() and name not in file.parts
    ]
    assert len(languages) >= 6 and strangers == []
