"""Compiles the catalogues whenever the package is built or installed, so that nobody needs gettext."""

from pathlib import Path
from typing import Any

import polib
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileCatalogues(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Beside the source, where an editable install looks too.
        for source in Path(self.root).glob("citedrag/locale/*/LC_MESSAGES/*.po"):
            target = source.with_suffix(".mo")
            compiled = polib.pofile(str(source)).to_binary()
            # uv watches this file, and would build again after every needless write.
            if not target.exists() or target.read_bytes() != compiled:
                target.write_bytes(compiled)
