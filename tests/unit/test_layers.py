"""Imports run one way, and only the top layer knows Ansible."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest
import yaml
from ansible_collections.shakedown.fleet.plugins.plugin_utils.stages.registry import STAGES, campaign_groups
from ansible_collections.shakedown.fleet.plugins.plugin_utils.version import VERSION

ROOT = Path(__file__).parents[2]
CORE = ROOT / "plugins/plugin_utils"
# The registry comes first: general code asks it for the stages, which are built from that code.
LAYERS = (
    *("version", "errors", "stages/registry", "settings", "model", "tools", "plan", "journal"),
    *("judge", "render", "compare", "trend", "disks", "stages", "claims", "engine", "ansible_io"),
)
REGISTRY = CORE / "stages/registry.py"
NO_STAGE_MEANT = {
    ("host.py", "job"),  # The runner's option.
    ("measurement.py", "network"),  # The parameter that names one of shakedown_networks.
    ("report.py", "aggregate"),  # A type of callback.
    ("load.py", """with -e, pass JSON, as in -e '{"shakedown_disk": {"size": "1GiB"}}'"""),  # An example.
    ("minio_server.py", "stages.s3"),  # A plugin for that stage's role.
}
GENERAL = [
    path
    for folder in (CORE, ROOT / "plugins/action", ROOT / "plugins/callback")
    for path in folder.rglob("*.py")
    if "stages" not in path.parent.parent.parts[len(ROOT.parts) :] and path.parent.name != "programs"
]


def imports(path):
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def layer_of(module):
    if module.startswith("plugins.module_utils."):  # What hosts run imports nothing of the controller.
        return 0
    inside = module.removeprefix("plugins.plugin_utils.").replace(".", "/") + "/"
    return next((number for number, layer in enumerate(LAYERS) if inside.startswith(f"{layer}/")), len(LAYERS))


@pytest.mark.parametrize(
    "path", [path for path in CORE.rglob("[a-z]*.py") if path != REGISTRY], ids=lambda path: path.stem
)
def test_a_module_imports_only_from_earlier_layers(path):
    own = layer_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
    assert own < len(LAYERS)
    assert [name for name in imports(path) if name.startswith("plugins.") and layer_of(name) > own] == []
    assert LAYERS[own] == "ansible_io" or not [name for name in imports(path) if name.startswith("ansible")]


def test_general_code_names_no_stage():
    """Neither its name, its groups nor its settings, and it imports no stage's package."""
    names = "|".join(STAGES)
    in_text = re.compile(rf"^({names})$|shakedown_({names})\b|\b({'|'.join(campaign_groups())})\b")
    in_code = re.compile(rf"settings\.({names})\b|stages\.({names})\b")
    found = set()
    for path in GENERAL:
        constants = [node.value for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Constant)]
        found |= {(path.name, text) for text in constants if isinstance(text, str) and in_text.search(text)}
        found |= {(path.name, match[0]) for match in in_code.finditer(path.read_text())}
    assert found == NO_STAGE_MEANT


def test_the_version_is_the_collections():
    assert yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"] == VERSION
