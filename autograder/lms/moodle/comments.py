"""A feedback comment that Vidra shares with the teacher. Vidra's part comes first, in brackets."""

import html
import re

OPENS, CLOSES = "[Vidra]", "[/Vidra]"
OWN = re.compile(rf"(<p>\s*)?{re.escape(OPENS)}.*{re.escape(CLOSES)}(?(1)(\s*</p>)?)", re.DOTALL)


def as_html(text: str) -> str:
    lines = html.escape(text, quote=False).replace("\n", "<br>\n")
    return f"<p>{lines}</p>" if text else ""


def teachers_part(comment: str) -> str:
    return OWN.sub("", comment).strip()


def joined(own_text: str, teachers_html: str) -> str:
    return as_html(f"{OPENS} {own_text} {CLOSES}") + teachers_html
