# SPDX-License-Identifier: GPL-3.0-or-later
"""An apt repository inside the lab, holding the packages that some host goes without."""

from __future__ import annotations

import platform
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .cgroup import Cgroup
from .system import PROJECT, call, spawn, wait_until

_PORT = 8480
_CACHE = PROJECT / ".tools/debs"


def url(address: str) -> str:
    return f"http://{address}:{_PORT}/debian"


def client_files(address: str) -> dict[str, str]:
    """Like a stock Debian host, a lab host lists main only. The repository is not signed."""
    return {
        "etc/apt/sources.list": f"deb {url(address)} {_release()} main\n",
        "etc/apt/apt.conf.d/zz-lab": (
            'Acquire::AllowInsecureRepositories "true";\nAPT::Get::AllowUnauthenticated "true";\n'
            f'Acquire::http::Proxy::{address} "DIRECT";\n'
        ),
    }


def serve(folder: Path, packages: Iterable[str], address: str, cgroup: Cgroup) -> None:
    _fill(folder / "debian", packages)
    cgroup.create()
    log = folder / "log"
    spawn(*cgroup.joined(), "/usr/bin/python3", "-m", "http.server", "-b", address, "-d", folder, _PORT, log=log)
    wait_until(lambda: _answers(address), lambda: f"the lab's apt repository did not start: {log.read_text()}")


def _fill(root: Path, packages: Iterable[str]) -> None:
    components = ("main", "non-free")
    for component in components:
        (root / "pool" / component).mkdir(parents=True)
    for deb in _download(packages):
        is_free = not call("dpkg-deb", "--field", deb, "Section").startswith("non-free/")
        shutil.copy(deb, root / "pool" / ("main" if is_free else "non-free"))
    architecture = call("dpkg", "--print-architecture").strip()
    suite = root / "dists" / _release()
    for component in components:
        index = suite / component / f"binary-{architecture}" / "Packages"
        index.parent.mkdir(parents=True)
        index.write_text(call("apt-ftparchive", "packages", f"pool/{component}", cwd=root))
    fields = {
        "Origin": "Debian",
        "Label": "Debian",
        "Codename": _release(),
        "Architectures": architecture,
        "Components": " ".join(components),
        # In the past even for a host whose clock is behind.
        "Date": "Sat, 01 Jan 2000 00:00:00 UTC",
    }
    options = [f"-oAPT::FTPArchive::Release::{name}={value}" for name, value in fields.items()]
    (suite / "Release").write_text(call("apt-ftparchive", *options, "release", suite))


def _download(packages: Iterable[str]) -> list[Path]:
    cached = {package: _CACHE / f"{package}.deb" for package in packages}
    if missing := [package for package, deb in cached.items() if not deb.exists()]:
        _CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_CACHE) as scratch:
            call(sys.executable, PROJECT / "scripts/prepare.py", "--download", *missing, cwd=Path(scratch))
            for deb in Path(scratch).glob("*.deb"):
                deb.rename(cached[deb.name.partition("_")[0]])
    return list(cached.values())


def _release() -> str:
    return platform.freedesktop_os_release()["VERSION_CODENAME"]


def _answers(address: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, _PORT)) == 0
