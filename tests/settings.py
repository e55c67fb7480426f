"""The product's settings, on a data folder and an embedded PostgreSQL private to this pytest process."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from citedrag import home
from tests.support.stack import NO_REAL_SERVICES

# Models are large, so tests share the ones that `citedrag serve` keeps.
_models = os.environ.get("CITEDRAG_MODELS") or str(home.locate() / "models")
for _name in [name for name in os.environ if name.startswith("CITEDRAG_") or name == "DATABASE_URL"]:
    del os.environ[_name]
_home = Path(tempfile.mkdtemp(prefix="citedrag-test-"))
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.update(NO_REAL_SERVICES, CITEDRAG_HOME=str(_home), CITEDRAG_MODELS=_models)
home.prepare(_home)

from citedrag.settings import *  # noqa: E402, F403
from citedrag.settings import DATABASES  # noqa: E402

DATABASES["default"]["OPTIONS"]["options"] = "-c synchronous_commit=off"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
