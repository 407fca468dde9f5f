# SPDX-License-Identifier: GPL-3.0-or-later
"""One way of working, with all that its times are worked out from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ....model.host import Host
from ....model.sizing import Sweep
from ....settings.rules import Workload
from ..backup_window import peak_bytes, restore_test
from ..chains import LOCAL_MODES
from ..rates import MeasuredRates
from ..settings import repository_of


@dataclass(frozen=True)
class Way:
    measured: MeasuredRates
    workload: Workload
    sources: Mapping[str, float]  # Each one's bytes.
    mode: str
    block: int | None

    @property
    def tests(self) -> set[str]:
        return {"active_full", self.mode, restore_test(self.mode)}

    @property
    def ingest(self) -> str:
        """The test that stands for a night's new data."""
        return "active_full" if self.mode in LOCAL_MODES else self.mode

    @property
    def footprint(self) -> float:
        """Bytes on disk at the peak, for each byte protected."""
        return peak_bytes(self.mode, self.workload) / self.workload.size

    @cached_property
    def repositories(self) -> list[str]:
        return [name for name in self.measured.repositories if self.sweeps(name, self.mode)]

    def host(self, name: str) -> Host:
        return self.measured.run.hosts[name]

    def sweeps(self, host: str, test: str) -> list[Sweep]:
        return self.measured.direct(host, test, self.block)

    def destinations(self, source: str) -> list[str]:
        return [name for name in self.measured.repositories if repository_of(self.host(source)) in (None, name)]
