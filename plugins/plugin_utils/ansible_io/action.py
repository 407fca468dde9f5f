# SPDX-License-Identifier: GPL-3.0-or-later
"""The base of the collection's action plugins: errors for users, settings, and calls to the host."""

from __future__ import annotations

import base64
import gzip
import json
import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..conduct.opening import Survey
from ..conduct.session import Session, is_abandoned
from ..errors import SettingsError, ShakedownError
from ..journal.records import Record, to_line
from ..model.codec import decode, encode
from ..model.host import Clock
from ..model.job import Job
from ..settings.load import load_secrets
from .variables import own_variables

Result = dict[str, Any]

_CLOCK_PROBES = 3
_MOST_PROBLEMS = 200
# Without these, ssh waits for ever on a connection that was cut. Options that the user gave come first, and win.
_KEEPALIVE = " -o ServerAliveInterval=5 -o ServerAliveCountMax=4"


class SilentHostError(ShakedownError):
    """The host cannot be reached."""


class Action(ActionBase):
    ARGUMENTS: ClassVar[dict[str, dict[str, Any]]] = {}
    _requires_connection = False

    def act(self, **arguments: Any) -> Result:
        raise NotImplementedError

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables: dict[str, Any] = task_vars or {}
        self.host: str = str(self.variables["inventory_hostname"])
        self.session = Session(vars(constants)["DEFAULT_LOCAL_TMP"])
        self.discovered: dict[str, Any] = {}
        try:
            return {"changed": False} | self.act(**self.validate_argument_spec(self.ARGUMENTS)[1])  # type: ignore[no-untyped-call]
        except SettingsError as error:
            return {"failed": True, "msg": _listed(error.problems)}
        except ShakedownError as error:
            return {"failed": True, "msg": str(error)}
        except OSError as error:
            return {"failed": True, "msg": f"Cannot write the results on the controller: {error}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]

    def own_variables(self, variables: Mapping[str, Any] | None = None) -> dict[str, object]:
        return own_variables(self.variables if variables is None else variables, self._templar)

    @property
    def system(self) -> str:
        return "windows" if ".ps1" in self._connection.module_implementation_preferences else "linux"

    def call(self, module: str, **arguments: object) -> dict[str, Any]:
        """Run one of the host-side modules, or its Windows twin, and return its reply."""
        name = f"shakedown.fleet.{'win_' if self.system == 'windows' else ''}{module}"
        given = {key: value for key, value in arguments.items() if value is not None}
        self._keep_alive()
        try:
            result = self._execute_module(module_name=name, module_args=given, task_vars=self.variables)
        except AnsibleConnectionFailure as error:
            raise SilentHostError(_one_line(error.message)) from None
        except AnsibleError as error:
            raise ShakedownError(_one_line(error.message)) from None
        if "reply" not in result:
            said = " ".join(str(result.get(key) or "") for key in ("msg", "module_stderr", "module_stdout"))
            raise ShakedownError(_one_line(said))
        self.discovered = result.get("ansible_facts") or {}
        reply = dict(json.loads(gzip.decompress(base64.b64decode(result["reply"]))))
        return reply | {"offset": reply["now"] - time.time(), "changed": bool(result.get("changed"))}

    def runner(self, action: str, **arguments: object) -> dict[str, Any]:
        return self.call("runner", action=action, root=self.own_variables().get("work_dir"), **arguments)

    def start_job(
        self, run: str, owner: str, job: Job, secrets: Mapping[str, str], start_at: float | None = None
    ) -> dict[str, Any]:
        """The job gets only the secrets that it names. A hold is taken over if its controller is known to be gone."""
        named = {name for step in (*job.steps, *job.undo) for name in step.secret_env.values()}
        arguments = {"run": run, "owner": owner, "job": json.dumps(encode(job)), "start_at": start_at}
        needed = {name: value for name, value in secrets.items() if name in named}
        answer = self.runner("start", secrets=needed, **arguments)
        if (hold := answer["held_by"]) and not hold["busy"] and is_abandoned(hold["owner"]):
            return self.runner("start", secrets=needed, take_over=hold["run"], **arguments)
        return answer

    def secrets(self, *, own_store: bool = False) -> dict[str, str]:
        given = load_secrets(self.own_variables())
        return given | self.session.store_keys if own_store else self.session.store_keys | given

    def surveyed(self, host: str | None = None) -> Survey:
        variables = self.variables["hostvars"][host] if host else self.variables
        return decode(Survey, json.loads(variables["__shakedown_survey"]["survey"]))

    def read_clock(self) -> Clock | None:
        """None where the host has no precise `date`. The time in a module's reply then has to do.

        The way back is the shorter and steadier half of a round trip, so each reading is held against its arrival.
        Of those bounds, the highest is the closest.
        """
        readings = []
        self._keep_alive()
        for _ in range(_CLOCK_PROBES if self.system == "linux" else 0):
            sent = time.time()
            try:
                output = self._low_level_execute_command("date +%s.%N", sudoable=False)["stdout"]  # type: ignore[no-untyped-call]
            except AnsibleConnectionFailure as error:
                raise SilentHostError(_one_line(error.message)) from None
            arrived = time.time()
            if not (reading := re.search(r"^\d{9,}\.\d{3,}\b", output, re.MULTILINE)):
                return None
            readings.append((float(reading[0]) - arrived, arrived - sent))
        return Clock(max(offset for offset, _ in readings), min(trip for _, trip in readings)) if readings else None

    def _keep_alive(self) -> None:
        if self._connection.transport == "ssh":
            given = self._connection.get_option("ssh_extra_args") or ""
            self._connection.set_option("ssh_extra_args", given.removesuffix(_KEEPALIVE) + _KEEPALIVE)


def for_callback(folder: Path | str, records: Iterable[Record] = (), **more: object) -> Result:
    """The part of a task's result that the callback acts on."""
    return {"shakedown": {"folder": str(folder), "journal": "".join(map(to_line, records)), **more}}


def _listed(problems: tuple[str, ...]) -> str:
    distinct = list(dict.fromkeys(problems))
    lines = [f"- {problem}" for problem in distinct[:_MOST_PROBLEMS]]
    lines += [f"- and {len(distinct) - _MOST_PROBLEMS} more"] if len(distinct) > _MOST_PROBLEMS else []
    return "\n".join(["Nothing was run. Put this right first:", *lines])


def _one_line(text: str) -> str:
    lines = [line for line in text.splitlines() if not re.match(r"debug\d: |OpenSSH_", line)]
    return " ".join(" ".join(lines).split())[-600:]
