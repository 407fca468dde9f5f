# SPDX-License-Identifier: GPL-3.0-or-later
"""Disks that behave like real devices: a loop device on a FUSE file whose server keeps to a model."""
