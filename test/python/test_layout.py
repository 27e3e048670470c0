"""The rules of the package's layout that import-linter and ruff do not check."""

import ast
import graphlib
from pathlib import Path

import grimp

import ringsmith as rs

PACKAGE = Path(rs.__file__).parent


def test_the_package_has_few_loose_files():
    assert len([path for path in PACKAGE.iterdir() if path.is_file()]) <= 8


def test_no_module_imports_itself_by_way_of_others():
    """Unlike import-linter's contract, this follows a circle through an `__init__.py` too."""
    graph = grimp.build_graph("ringsmith", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("ringsmith._base.errors") < order.index("ringsmith")


def foreign_names(source):
    """The underscore names that a module imports, or takes from an object, but does not define."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            is_own = ast.unparse(node.value) in {"self", "cls", "super()"}
            if not is_own:
                used.add(node.attr)
            elif isinstance(node.ctx, ast.Store):
                defined.add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            used.update(alias.name for alias in node.names)
        elif isinstance(node, ast.FunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.AnnAssign):
            defined.add(ast.unparse(node.target))
    return {name for name in used - defined if name.startswith("_") and not name.endswith("__")}


def test_an_underscore_member_is_used_only_in_the_module_that_defines_it():
    """A `noqa` for ruff's SLF001 is for a function beside its class, and for nothing else."""
    assert foreign_names("from a import _b\nc._d, self._e, f._g\ndef _g(): ...") == {"_b", "_d"}
    found = {path: foreign_names(path.read_text()) for path in PACKAGE.rglob("*.py")}
    assert {path: names for path, names in found.items() if names} == {}
