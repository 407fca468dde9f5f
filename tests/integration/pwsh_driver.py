# SPDX-License-Identifier: GPL-3.0-or-later
"""Calls the PowerShell modules under pwsh with Ansible's real argument parser, but without Ansible's slow wrapper."""

from __future__ import annotations

import atexit
import base64
import functools
import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import ansible

PROJECT = Path(__file__).resolve().parents[2]
PLUGINS = PROJECT / "plugins"
PWSH = PROJECT / ".tools/pwsh/bin/pwsh"
COMMAND = [str(PWSH), "-NoProfile", "-NonInteractive"]
QUIET = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

# As Ansible does it: from text, under the util's full name.
IMPORT_UTILS = """
$ErrorActionPreference = 'Stop'
$given = [Console]::In.ReadToEnd() | ConvertFrom-Json -AsHashtable -DateKind String
foreach ($path in $given.utils) {
    $name = 'ansible_collections.shakedown.fleet.plugins.module_utils.' + [IO.Path]::GetFileNameWithoutExtension($path)
    New-Module -Name $name -ScriptBlock ([ScriptBlock]::Create([IO.File]::ReadAllText($path))) | Import-Module
}
"""
CALL_MODULE = """
$null = [Reflection.Assembly]::LoadFrom($given.basic)
$global:complex_args = $given.args
& $given.module
"""
COMPILE_BASIC = """
$references = [IO.Directory]::GetFiles("$PSHOME/ref") + "$PSHOME/Newtonsoft.Json.dll" + [PSObject].Assembly.Location
$references += "$PSHOME/System.Diagnostics.EventLog.dll"
Add-Type -Path $given.source -OutputAssembly $given.output -ReferencedAssemblies $references -IgnoreWarnings `
    -CompilerOptions '/define:CORECLR,UNIX' 3>$null
"""


class ModuleFailed(Exception):
    """The module answered with a failure, whose message this carries."""


def utils_of(source: Path) -> set[Path]:
    names = re.findall(r"^#AnsibleRequires -PowerShell \.(?:\.module_utils\.)?(\w+)$", source.read_text(), re.MULTILINE)
    direct = {PLUGINS / "module_utils" / f"{name}.psm1" for name in names}
    return direct.union(*map(utils_of, direct))


def run(script: str, utils=(), **given) -> subprocess.CompletedProcess:
    """Run a script that has these utils imported and finds the other arguments in `$given`."""
    return subprocess.run(
        [*COMMAND, "-Command", IMPORT_UTILS + script],
        input=json.dumps({"utils": sorted(map(str, utils)), **given}),
        env=os.environ | QUIET,
        capture_output=True,
        text=True,
        timeout=180,
    )


@functools.cache
def _ansible_basic() -> str:
    folder = tempfile.mkdtemp(prefix="ansible-basic-")
    atexit.register(shutil.rmtree, folder)
    source, output = Path(ansible.__file__).parent / "module_utils/csharp/Ansible.Basic.cs", f"{folder}/Basic.dll"
    done = run(COMPILE_BASIC, source=str(source), output=output)
    assert done.returncode == 0, done.stderr
    return output


def result_of(module: str, args: dict) -> dict:
    """The module's whole result. `module` may be given with or without its `win_`."""
    path = PLUGINS / "modules" / f"win_{module.removeprefix('win_')}.ps1"
    done = run(CALL_MODULE, utils_of(path), basic=_ansible_basic(), module=str(path), args=args)
    assert done.stdout.startswith("{") and not done.stderr, done.stdout + done.stderr
    return json.loads(done.stdout)


def call(module: str, args: dict) -> dict:
    """The module's decoded reply."""
    result = result_of(module, args)
    if result.get("failed"):
        raise ModuleFailed(result["msg"])
    return json.loads(gzip.decompress(base64.b64decode(result["reply"])))
