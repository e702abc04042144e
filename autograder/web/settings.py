"""Django's settings, from the environment that `site.start` prepares."""

import os
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

MAX_UPLOAD = 50 * 2**20

PUBLIC_URL = os.environ.get("VIDRA_URL", "http://127.0.0.1").rstrip("/")
DATABASE_URL = os.environ.get("VIDRA_DATABASE", "")
DATA = os.environ.get("VIDRA_DATA", ".")
SECRET_KEY = os.environ.get("VIDRA_SECRET_KEY", "")
IS_SECURE = PUBLIC_URL.startswith("https:")

_SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": f"{DATA}/vidra.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        "timeout": 60,
        "transaction_mode": "IMMEDIATE",
        # A receipt must survive a power cut, and deleted personal data must not linger.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
DATABASES = {
    "default": dj_database_url.parse(DATABASE_URL, conn_max_age=600, conn_health_checks=True)
    if DATABASE_URL
    else _SQLITE
}

INSTALLED_APPS = ["django.contrib.sessions", "autograder.web"]
MIDDLEWARE = [
    "autograder.web.headers.middleware",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
]
ROOT_URLCONF = "autograder.web.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname or "", "127.0.0.1", "localhost", "[::1]"]
APPEND_SLASH = False
USE_I18N = False
TIME_ZONE = "UTC"

CSRF_USE_SESSIONS = True
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
CSRF_FAILURE_VIEW = "autograder.web.views.common.signed_out"
SESSION_COOKIE_NAME = "vidra_session"
SESSION_COOKIE_AGE = 12 * 3600
SECURE_CROSS_ORIGIN_OPENER_POLICY = None  # registration reports back to the window that opened it

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
