"""Renders the system prompt."""

from functools import cache

import jinja2

from afternote import data
from afternote.findings import MAX_CITATIONS


@cache
def system_prompt() -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("prompts", "."),
        undefined=jinja2.StrictUndefined,
        autoescape=False,  # noqa: S701 - plain text, and no thread text passes through it
    )
    return templates.get_template("system.md.j2").render(
        most_claims=8,
        words=70,
        claim_words=25,
        most_citations=MAX_CITATIONS,
        examples=data.table("prompts", "examples")["examples"],
    )
