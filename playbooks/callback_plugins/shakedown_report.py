# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible loads callbacks beside a playbook unasked. This one stands for shakedown.fleet.report."""

from __future__ import annotations

from ansible_collections.shakedown.fleet.plugins.callback import report

DOCUMENTATION = report.DOCUMENTATION


class CallbackModule(report.CallbackModule):
    CALLBACK_NEEDS_ENABLED = False
