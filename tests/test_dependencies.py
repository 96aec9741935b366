"""What we import is declared, at a version that the tests run."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
OURS = ("reprlab", "stages", "pipeline")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = [
    Requirement(line) for line in (*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["dask"])
]


def test_every_import_is_declared():
    imported = set()
    for file in (file for package in OURS for file in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            imported |= {
                name.partition(".")[0]
                for name in ([node.module] if isinstance(node, ast.ImportFrom) else names)
            }
    declared, homes = {canonicalize_name(own.name) for own in DECLARED}, packages_distributions()
    outside = imported - sys.stdlib_module_names - set(OURS)
    assert [
        name for name in sorted(outside) if declared.isdisjoint(map(canonicalize_name, homes[name]))
    ] == []


def test_each_floor_is_the_release_that_is_tested():
    pins = (line.partition("==") for line in (ROOT / "requirements.lock").read_text().split())
    locked = {canonicalize_name(name): Version(version).release[:2] for name, _, version in pins}
    for own in DECLARED:
        (floor,) = (Version(limit.version) for limit in own.specifier if limit.operator == ">=")
        assert (*floor.release, 0)[:2] == (*locked[canonicalize_name(own.name)], 0)[:2], own
