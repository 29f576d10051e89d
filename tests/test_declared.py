"""pyproject.toml declares whatever the source imports."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name not in ("test", "dev", "bench")]
    needs = [Requirement(need) for group in (project["dependencies"], *extras) for need in group]
    declared, providers = {canonicalize_name(need.name) for need in needs}, packages_distributions()
    modules = {name.partition(".")[0] for path in (ROOT / "src").rglob("*.py") for name in imported(path)}
    undeclared = [
        module
        for module in sorted(modules - sys.stdlib_module_names - {"qwarden"})
        if not declared & set(map(canonicalize_name, providers.get(module, [module])))
    ]
    assert undeclared == []
