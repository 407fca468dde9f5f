"""Imports run one way, and only the top layer knows Ansible."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest
import yaml
from ansible_collections.shakedown.fleet.plugins.plugin_utils.version import VERSION

ROOT = Path(__file__).parents[2]
CORE = ROOT / "plugins/plugin_utils"
LAYERS = (
    *("version", "errors", "settings", "model", "tools", "plan", "journal"),
    *("sizing", "judge", "render", "compare", "engine", "ansible_io"),
)


def imports(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_every_package_has_its_place():
    assert {path.relative_to(CORE).parts[0].removesuffix(".py") for path in CORE.rglob("[a-z]*.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_nothing_from_above(layer):
    higher = [f"plugins.plugin_utils.{name}." for name in LAYERS[LAYERS.index(layer) + 1 :]]
    adapters = [f"plugins.{name}." for name in ("action", "callback", "filter", "modules")]
    ansible = ["ansible.", "ansible_collections."] if higher else []
    paths = [*CORE.glob(f"{layer}.py"), *CORE.glob(f"{layer}/**/*.py")]
    found = [(path.name, name) for path in paths for name in imports(path)]
    assert not [pair for pair in found if f"{pair[1]}.".startswith((*higher, *adapters, *ansible))]


def test_the_version_is_the_collections():
    assert yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"] == VERSION
