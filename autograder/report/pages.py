"""The Jinja environment of the HTML pages. Everything is escaped unless a filter says otherwise."""

import base64
import hashlib
import re
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from autograder.model.assignment import BUNDLED
lazy from autograder.report import markdown


def _with_code_spans(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _markdown(text: str) -> Markup:
    return markdown.rendered(text)


def script_hash(script: str) -> str:
    """The hash with which a Content-Security-Policy allows this inline script."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


@cache
def environment() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(BUNDLED / "templates" / "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.filters.update(prose=_with_code_spans, markdown=_markdown, script_hash=script_hash)
    return pages
