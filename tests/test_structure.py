"""Rules about the source as a whole."""

import ast
from collections import Counter
from pathlib import Path

import showtell


def test_no_two_classes_share_a_name():
    trees = (
        ast.parse(file.read_text("utf-8")) for file in Path(showtell.__file__).parent.rglob("*.py")
    )
    names = Counter(n.name for tree in trees for n in ast.walk(tree) if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
