# SPDX-License-Identifier: GPL-3.0-or-later
"""What tells machines and boots apart."""

from __future__ import annotations

from ansible_collections.shakedown.fleet.plugins.module_utils import _identity, _process

from tests.unit.host.test_hardware import lay_out


def test_a_clone_is_another_machine_and_a_new_bridge_is_not(tmp_path):
    def machine(name, mac, more=None):
        lay_out(tmp_path / name / "class/net", {"eth0/address": mac, "eth0/device/id": ""} | (more or {}))
        return _identity.machine(str(tmp_path / name))

    first = machine("first", "02:00:00:00:00:01")
    assert machine("later", "02:00:00:00:00:01", {"docker0/address": "02:42:00:00:00:09"}) == first
    assert machine("clone", "02:00:00:00:00:02") != first


def test_a_containers_restart_is_a_new_boot_of_the_same_kernel(monkeypatch):
    def boot(namespace, start):
        monkeypatch.setattr("os.readlink", lambda path: namespace)
        monkeypatch.setattr(_identity, "inspect", lambda pid: _process.Process(pid, "init", 0, 0, start, True))
        return _identity.boot()

    assert boot("pid:[4026532200]", 500) == boot("pid:[4026532200]", 500) != boot("pid:[4026532200]", 900)
    assert boot("pid:[4026531836]", 500) == _process.boot_id()
