# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of the installer roles share: a download server, and a playbook's outcome for each host."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
WARP = b"#!/bin/sh\necho 'For usage details see https://github.com/minio/warp'\n"
NAMESAKE = b"#!/bin/sh\necho 'Warp, a terminal'\n"


@dataclass(frozen=True)
class Outcome:
    changed: bool
    failed: bool
    messages: str
    tasks: list[str]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@contextmanager
def serving(address, files):
    """Serves {name: bytes}, and yields the base URL and the list of names asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(name := self.path.lstrip("/"))
            self.send_response(200)
            self.send_header("Content-Length", str(len(files[name])))
            self.end_headers()
            self.wfile.write(files[name])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((address, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{address}:{server.server_port}", asked
        finally:
            server.shutdown()


def run_playbook(program, *arguments, cwd, **environment):
    """Returns {host: Outcome}."""
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    settings = {
        "ANSIBLE_COLLECTIONS_PATH": str(PROJECT / "collections"),
        "ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json",
        "ANSIBLE_FORKS": "8",
        "ANSIBLE_PIPELINING": "true",
        "LC_ALL": "C.UTF-8",
    }
    done = subprocess.run(
        [program, *arguments],
        cwd=cwd,
        env=inherited | settings | environment,
        input="",
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode in (0, 2), done.stderr + done.stdout
    output = json.loads(done.stdout)
    tasks = [task for play in output["plays"] for task in play["tasks"]]
    return {host: _outcome(host, stats, tasks) for host, stats in output["stats"].items()}


def _outcome(host, stats, tasks):
    ran = [task for task in tasks if host in task["hosts"] and not task["hosts"][host].get("skipped")]
    return Outcome(
        changed=stats["changed"] > 0,
        failed=stats["failures"] > 0,
        messages="\n".join(str(task["hosts"][host].get("msg", "")) for task in ran),
        tasks=[task["task"]["name"].rpartition(" : ")[2] for task in ran],
    )
