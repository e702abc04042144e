"""Where a teacher's token is kept: in the system's keyring, or in the environment."""

import base64
import os
import re
from contextlib import suppress
from urllib.parse import unquote

lazy import keyring
lazy from keyring.errors import KeyringError

from autograder.lms.moodle.site import Site, site_of
from autograder.model.errors import UserError

SITE_VARIABLE, TOKEN_VARIABLE = "VIDRA_MOODLE_SITE", "VIDRA_MOODLE_TOKEN"
SERVICE = "vidra"
APP_SIGN_IN = "admin/tool/mobile/launch.php?service=moodle_mobile_app&passport=1&confirmed=1"


def signed_in(site: str) -> Site:
    """A token from the environment is used only for the site that is named beside it."""
    token, its_site = (os.environ.get(name, "").strip() for name in (TOKEN_VARIABLE, SITE_VARIABLE))
    if token and its_site and site_of(its_site) == site:
        return Site(site, token)
    with suppress(KeyringError):
        if kept := keyring.get_password(SERVICE, site):
            return Site(site, kept)
    if token:
        raise UserError(f"{TOKEN_VARIABLE} is sent to {site} only if {SITE_VARIABLE} names it")
    raise UserError(f"you are not signed in to {site}; run: vidra login {site}")


def keep(site: str, token: str) -> None:
    try:
        keyring.set_password(SERVICE, site, token)
    except KeyringError as error:
        raise UserError(
            "this system has no open keyring to keep the token in. Use the environment:\n"
            f"  export {SITE_VARIABLE}={site} {TOKEN_VARIABLE}=$(vidra login {site} --print)"
        ) from error


def forget(site: str) -> None:
    try:
        keyring.delete_password(SERVICE, site)
    except KeyringError as error:
        raise UserError(f"the keyring has no token for {site}") from error


def pasted(text: str) -> str:
    """Extracts the token from pasted text: itself, or Moodle's app link after single sign-on."""
    token = text.strip()
    with suppress(ValueError, IndexError):
        token = base64.b64decode(unquote(token.split("://token=")[1])).decode().split(":::")[1]
    if not re.fullmatch(r"[A-Za-z0-9]+", token):
        raise UserError("that is neither a token nor a link that holds `://token=`")
    return token
