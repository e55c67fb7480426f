"""The data folder: where it is, what is in it, and how it is first made."""

import os
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from citedrag.errors import Refusal

SECRET_KEY_FILE = "secret_key"
SHORTEST_SECRET_KEY = 32


def locate() -> Path:
    chosen = os.environ.get("CITEDRAG_HOME")
    return (Path(chosen).expanduser() if chosen else user_data_path("citedrag")).resolve()


def prepare(home: Path) -> None:
    """Make the folder and its secret key. A folder that exists keeps its permissions; what we put in it is private."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "tmp").mkdir(mode=0o700, exist_ok=True)
        # Files that root made here would lock the real user out.
        if (home / "tmp").stat().st_uid != os.geteuid():
            raise Refusal("home_foreign", f"The data folder {home} is another user's; run citedrag as that user.")
        if not secret_key(home):
            _create_secret_key(home)
        if not os.access(home, os.W_OK):
            raise PermissionError(13, "Permission denied")
    except OSError as error:
        raise Refusal(
            "home_unwritable",
            f"Cannot write to the data folder {home} ({error.strerror}); "
            "set CITEDRAG_HOME to a folder that you can write to.",
        ) from error
    if len(secret_key(home)) < SHORTEST_SECRET_KEY:
        raise Refusal(
            "weak_secret_key",
            f"The secret key (CITEDRAG_SECRET_KEY, or else {home / SECRET_KEY_FILE}) must be at least "
            f"{SHORTEST_SECRET_KEY} random characters; `openssl rand -hex 32` makes one.",
        )


def secret_key(home: Path) -> str:
    if key := os.environ.get("CITEDRAG_SECRET_KEY", "").strip():
        return key
    path = home / SECRET_KEY_FILE
    return path.read_text().strip() if path.exists() else ""


def write_private(path: Path, text: str) -> None:
    """Replace a small file whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        _draft(Path(folder), text).replace(path)


def _create_secret_key(home: Path) -> None:
    with tempfile.TemporaryDirectory(dir=home) as folder:
        try:
            # A link fails if the name exists, so two first starts agree on one key.
            (home / SECRET_KEY_FILE).hardlink_to(_draft(Path(folder), secrets.token_urlsafe(50)))
        except FileExistsError:
            return


def _draft(folder: Path, text: str) -> Path:
    draft = folder / "draft"
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
    return draft
