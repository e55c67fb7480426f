"""Django's settings, read from the environment. docs/deploy.md lists the variables. Importing this writes nothing."""

import os
from pathlib import Path
from typing import Any

from csp.constants import NONE, SELF

from citedrag import environment, home
from citedrag.postgres.embedded import EmbeddedPostgres

# Libraries read these when they are imported, and child processes inherit them.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
    OTEL_SDK_DISABLED="true",
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    LANGGRAPH_STRICT_MSGPACK="true",
)

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
HOME = home.locate()
MODELS_DIR = environment.folder("CITEDRAG_MODELS", HOME / "models")
INDEX_DIR = HOME / "index"
CACHE_DIR = HOME / "cache"
CACHE_BYTES = environment.number("CITEDRAG_CACHE_MB", 2048) * 2**20
PROCESS_ROLE = os.environ.get("CITEDRAG_PROCESS_ROLE", "")  # set by the supervisor for its children

DEBUG = environment.flag("CITEDRAG_DEBUG")
SECRET_KEY = home.secret_key(HOME)

INSTALLED_APPS = [
    "citedrag.server",
    "citedrag.workspaces",
    "citedrag.dispatch",
    "citedrag.providers",
    "sources",
    "sources.search",
    "runs",
    "runs.research",
    "citedrag.api",
    "citedrag.workspaces.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
    "ninja",  # for its own copy of Swagger UI
    "template_partials.apps.SimpleAppConfig",
]
MIDDLEWARE = [
    "citedrag.logs.RequestIdMiddleware",
    "citedrag.api.middleware.ErrorShapeMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "citedrag.workspaces.middleware.PreferencesMiddleware",
    "citedrag.workspaces.middleware.RefusalMiddleware",
]
ROOT_URLCONF = "citedrag.urls"
ASGI_APPLICATION = "citedrag.asgi.application"

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_external_database = environment.database()
EMBEDDED_DATABASE = _external_database is None
DATABASES: dict[str, dict[str, Any]] = {"default": _external_database or EmbeddedPostgres(HOME).django_settings()}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
_database_options = DATABASES["default"].setdefault("OPTIONS", {})
# The keepalives let a listener notice, within a minute, a server that went away without a word.
for _name, _value in {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}.items():
    _database_options.setdefault(_name, _value)
_database_options.setdefault("application_name", f"citedrag {PROCESS_ROLE}".strip())
if PROCESS_ROLE == "web":
    # Each request has a thread of its own, so only a pool can reuse connections. A pool must never cross a fork.
    _database_options["pool"] = {"min_size": 1, "max_size": 20, "timeout": 15, "max_idle": 120, "reconnect_timeout": 3}
else:
    DATABASES["default"]["CONN_MAX_AGE"] = 600

# Queues

Q_CLUSTER: dict[str, Any] = {
    "name": "citedrag",
    "broker_class": "citedrag.dispatch.broker.Broker",
    "recycle": 0,
    "scheduler": False,
    "catch_up": False,  # a schedule runs once after downtime, not once for each time it missed
    "timeout": 600,  # django-q2 warns without these two; each task brings its own limit, and leases replace retries
    "retry": 660,
}
WORKERS = {
    "answers": environment.number("CITEDRAG_ANSWER_WORKERS", 2),
    "imports": environment.number("CITEDRAG_IMPORT_WORKERS", min(environment.cores(), 32)),
}
ANSWER_SLOTS = environment.number("CITEDRAG_ANSWER_SLOTS", 50)  # runs at once in each answer worker
MAX_QUEUED_RUNS = environment.number("CITEDRAG_MAX_QUEUED_RUNS", 200)
ANSWER_TIME_LIMIT = environment.number("CITEDRAG_ANSWER_TIME_LIMIT", 900)
RESEARCH_TIME_LIMIT = environment.number("CITEDRAG_RESEARCH_TIME_LIMIT", 7200)
RUN_STALL_LIMIT = environment.number("CITEDRAG_RUN_STALL_LIMIT", 360)

# Files

MEDIA_ROOT = environment.folder("CITEDRAG_FILES", HOME / "files")
STORAGES = {
    "default": environment.s3_storage() or {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"  # the system's may be held in memory
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20  # also the largest body of a request that is not a signed-in upload
FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE  # so only a body checked against free space goes to disk
MAX_UPLOAD_BYTES = environment.number("CITEDRAG_MAX_UPLOAD_MB", 2048) * 2**20

# Sources. An address set to nothing switches its service off.

ZOTERO_URL = environment.text("CITEDRAG_ZOTERO_URL", "https://api.zotero.org")
ARXIV_URL = environment.text("CITEDRAG_ARXIV_URL", "https://export.arxiv.org")
CROSSREF_URL = environment.text("CITEDRAG_CROSSREF_URL", "https://api.crossref.org")
UNPAYWALL_URL = environment.text("CITEDRAG_UNPAYWALL_URL", "https://api.unpaywall.org")
DOI_URL = environment.text("CITEDRAG_DOI_URL", "https://doi.org")
CONTACT_EMAIL = environment.text("CITEDRAG_CONTACT_EMAIL")
ZOTERO_MCP_COMMAND = environment.text("CITEDRAG_ZOTERO_MCP_COMMAND")
PRIVATE_FILE_HOSTS = environment.words("CITEDRAG_PRIVATE_FILE_HOSTS")

# Pages

_loaders: list[Any] = ["django.template.loaders.filesystem.Loader", "django.template.loaders.app_directories.Loader"]
if not DEBUG:
    _loaders = [("django.template.loaders.cached.Loader", _loaders)]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "loaders": [("template_partials.loader.Loader", _loaders)],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "citedrag.workspaces.context.navigation",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
SERVESTATIC_USE_FINDERS = True  # served from where they are, so nobody runs collectstatic

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = environment.time_zone()

# People

AUTH_USER_MODEL = "workspaces.User"
LOGIN_URL = "workspaces:login"
LOGIN_REDIRECT_URL = "workspaces:home"
LOGOUT_REDIRECT_URL = "workspaces:login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

EMAIL_HOST = environment.text("CITEDRAG_SMTP_HOST")  # with none, links are shown to be passed on by hand
EMAIL_PORT = environment.number("CITEDRAG_SMTP_PORT", 587)
EMAIL_HOST_USER = environment.text("CITEDRAG_SMTP_USER")
EMAIL_HOST_PASSWORD = environment.text("CITEDRAG_SMTP_PASSWORD")
_mail_security = environment.choice("CITEDRAG_SMTP_SECURITY", "starttls", "tls", "none")
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail_security == "starttls", _mail_security == "tls"
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = environment.text("CITEDRAG_MAIL_FROM", EMAIL_HOST_USER or "citedrag@localhost")

_oidc_url = environment.text("CITEDRAG_OIDC_URL")
OIDC_NAME = _oidc_url and environment.text("CITEDRAG_OIDC_NAME", "OpenID Connect")
if _oidc_url:
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "citedrag.workspaces.oidc.Adapter"
    _oidc_app = {
        "provider_id": "team",
        "name": OIDC_NAME,
        "client_id": environment.text("CITEDRAG_OIDC_CLIENT_ID"),
        "secret": environment.text("CITEDRAG_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": _oidc_url, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_oidc_app]}}

# Network

PUBLIC_URL = environment.public_url()
ALLOWED_HOSTS = environment.allowed_hosts(PUBLIC_URL)
TRUSTED_PROXIES = environment.trusted_proxies(PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_NAME = "citedrag_session"  # cookies ignore the port, and localhost is shared with other apps
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
SECURE_HSTS_SECONDS = 180 * 24 * 3600 if SESSION_COOKIE_SECURE else 0
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "object-src": [NONE],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"context": {"()": "citedrag.logs.ContextFilter"}},
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s%(ids)s"},
        "json": {"()": "citedrag.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "filters": ["context"],
            "formatter": environment.choice("CITEDRAG_LOG_FORMAT", "text", "json"),
        }
    },
    # Libraries stay at WARNING: below it some print addresses that hold keys.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # its line for a 4xx shows the path, which can hold a one-time token
        **{
            name: {"level": environment.choice("CITEDRAG_LOG_LEVEL", "info", "debug", "warning", "error").upper()}
            for name in ("citedrag", "runs", "sources")
        },
    },
}
