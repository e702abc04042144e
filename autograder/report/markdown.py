"""A student's Markdown and formulas as HTML. Nothing in it can run, link or load."""

from functools import cache
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_FORMULA = 1000  # characters; a longer one is shown as it was typed
MATHML = {
    "math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mroot", "mrow", "mspace",
    "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder",
    "munderover",
}  # fmt: skip
LAYOUT = {"accent", "columnalign", "display", "fence", "linethickness", "mathvariant", "stretchy"}


def _formula(latex: str, options: dict[str, Any]) -> str:
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > MAX_FORMULA:
        return as_typed
    try:
        # The converter passes `\text{...}` and `\href` through as they are.
        plain = latex.replace("<", r"\lt ").replace(">", r"\gt ")
        mathml = convert(plain, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter's errors have no common base class
        return as_typed
    return nh3.clean(mathml, tags=MATHML, attributes={"*": LAYOUT})


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    parser.disable(["link", "image", "autolink", "reference"])
    options = {"allow_labels": False, "allow_space": True, "double_inline": True}
    return parser.use(dollarmath_plugin, renderer=_formula, **options)


def rendered(text: str) -> Markup:
    return Markup(_parser().render(text))
