# SPDX-License-Identifier: GPL-3.0-or-later
"""A local connection that is sent PowerShell modules, as a Windows host is."""

from __future__ import annotations

DOCUMENTATION = """
name: pwsh_local
short_description: Run PowerShell modules on the controller, for tests
description:
  - Makes a host take the Windows branch. Needs ansible-core 2.21, and C(ansible_pwsh_interpreter) set to pwsh's path.
author: The shakedown.fleet contributors
options:
  become_success_timeout:
    description: As for the local connection.
    type: int
    default: 10
  become_strip_preamble:
    description: As for the local connection.
    type: bool
    default: true
extends_documentation_fragment:
  - connection_pipelining
"""

import os  # noqa: E402

from ansible.plugins.connection import local  # noqa: E402


class Connection(local.Connection):
    transport = "pwsh_local"
    module_implementation_preferences = (".ps1", "")

    def exec_command(self, cmd, in_data=None, sudoable=True):
        os.environ.update(POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")
        # Turns off pwsh's start-up cache. Parallel starts can corrupt it, and every later start then crashes.
        os.environ["DOTNET_MultiCoreJitMinNumCpus"] = "9999"  # noqa: SIM112
        return super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
