# SPDX-License-Identifier: GPL-3.0-or-later
"""SSH to a Linux host that is sent PowerShell modules, so that it takes the Windows branch.

Needs ansible-core 2.21, and `ansible_pwsh_interpreter` set to pwsh's path.
"""

from __future__ import annotations

from ansible.plugins.connection import ssh

DOCUMENTATION = ssh.DOCUMENTATION

ENVIRONMENT = (
    "POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off",
    # Turns off pwsh's start-up cache. Parallel starts can corrupt it, and every later start then crashes.
    "DOTNET_MultiCoreJitMinNumCpus=9999",
    # Short-lived processes gain nothing from being compiled twice.
    "DOTNET_TC_CallCountThreshold=FFFF DOTNET_TieredPGO=0",
    # What pwsh makes for itself must not pass for something that a campaign left.
    "DOTNET_EnableDiagnostics=0 POWERSHELL_DIAGNOSTICS_OPTOUT=1",
    *(f"XDG_{kind}_HOME=$HOME/.ansible/pwsh" for kind in ("CACHE", "CONFIG", "DATA")),
)


class Connection(ssh.Connection):
    module_implementation_preferences = (".ps1", "")

    def exec_command(self, cmd, in_data=None, sudoable=True):
        return super().exec_command(f"export {' '.join(ENVIRONMENT)}; {cmd}", in_data=in_data, sudoable=sudoable)
