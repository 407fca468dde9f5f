# SPDX-License-Identifier: GPL-3.0-or-later
"""The files beside an image, through which the lab and the image's server talk."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from .model import Model


class Files:
    def __init__(self, image: Path) -> None:
        self.image = image
        self.mount_point = Path(f"{image}.fuse")
        self.model = Path(f"{image}.model")
        self.log = Path(f"{image}.served")
        self.errors = Path(f"{image}.errors")
        self.queue = Path(f"{image}.queue")

    def save_model(self, model: Model) -> None:
        draft = Path(f"{self.model}.new")
        draft.write_text(json.dumps(asdict(model)))
        draft.replace(self.model)

    def load_model(self) -> Model:
        return Model(**json.loads(self.model.read_text()))
