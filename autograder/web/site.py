"""Prepares the data folder, its secret and the database. Call it before importing any model."""

import os
import secrets
from pathlib import Path

import django
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from autograder.model.errors import UserError
from autograder.model.storage import save
lazy from autograder.web import gradebook  # its models need Django to be set up


def _migrate() -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SHOW server_encoding")
            if cursor.fetchone() != ("UTF8",):
                raise UserError("the database must be UTF-8: createdb -E UTF8 -T template0 NAME")
    known = MigrationLoader(connection)
    if any(app == "web" for app, _ in known.applied_migrations.keys() - known.disk_migrations):
        raise UserError("the database was written by a newer Vidra; upgrade to open it")
    call_command("migrate", verbosity=0)
    gradebook.summarise_old_attempts()


def start(data: Path, database: str | None, url: str | None = None) -> None:
    """Only the server is given the public `url`. It is kept for the other commands."""
    if database and not database.startswith(("postgres://", "postgresql://")):
        raise UserError("--database takes a postgresql:// URL")
    data.mkdir(parents=True, exist_ok=True)
    os.umask(0o077)
    with FileLock(data / ".lock"):
        for restored in data.glob("*.sqlite3*"):  # the database holds the signing key
            restored.chmod(0o600)
        if not (data / "secret").exists():
            save(data / "secret", secrets.token_urlsafe(50), durable=True)
        if url:
            save(data / "url", url)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="autograder.web.settings",
            VIDRA_DATA=str(data.resolve()),
            VIDRA_DATABASE=database or "",
            VIDRA_SECRET_KEY=(data / "secret").read_text(),
        )
        if (data / "url").exists():
            os.environ["VIDRA_URL"] = (data / "url").read_text()
        django.setup()
        try:
            _migrate()
        except DatabaseError as error:
            raise UserError(f"the database cannot be used: {error}") from error
