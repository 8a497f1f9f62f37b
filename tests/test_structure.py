"""What keeps the package small enough to hold in one head."""

import graphlib
from pathlib import Path

import grimp
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]


def test_the_layers_in_pyproject_hold():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_no_module_imports_itself_by_any_route():
    graph = grimp.build_graph("likeliest", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert {*graphlib.TopologicalSorter(imports).static_order()} == graph.modules
