"""What keeps the package small enough to hold in one head."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import grimp
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "lib" / "likeliest"


def test_the_layers_in_pyproject_hold():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_no_module_imports_itself_by_any_route():
    graph = grimp.build_graph("likeliest", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert {*graphlib.TopologicalSorter(imports).static_order()} == graph.modules


def test_no_two_classes_share_a_name():
    nodes = (
        node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    )
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
