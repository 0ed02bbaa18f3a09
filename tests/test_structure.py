"""Rules about the source as a whole."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def nodes(folder):
    for file in (ROOT / folder).rglob("*.py"):
        yield from ast.walk(ast.parse(file.read_text("utf-8")))


def test_no_two_classes_share_a_name():
    names = Counter(node.name for node in nodes("src") if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("folder", ["benchmarks", "scripts", "testbed"])
def test_nothing_imports_from_the_tests(folder):
    imported = {node.module or "" for node in nodes(folder) if isinstance(node, ast.ImportFrom)}
    imported |= {
        a.name for node in nodes(folder) if isinstance(node, ast.Import) for a in node.names
    }
    assert imported
    assert [name for name in imported if name.partition(".")[0] == "tests"] == []
