"""Finds wording that says more than a claim's messages."""

import re

from afternote import data
from filters.evidence import Evidence
from filters.literals import unsupported

_TECHNICAL = data.words("filters", "names", "technical")
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_LEAST_SHARE = 0.4
_STOCK_WEIGHT = 0.35
_NOVEL_WORDS = 2


def unrelated(evidence: Evidence) -> str | None:
    """Stock words count for little, and the title's words only for a symptom."""
    title = evidence.talk.title
    carried = missing = 0.0
    for term in evidence.content:
        weight = _STOCK_WEIGHT if term.is_stock else 1
        in_title = any(map(term.means, title))
        if any(map(term.means, evidence.said)) or (in_title and evidence.lines[0].number == 1):
            carried += weight
        else:
            missing += weight * (_STOCK_WEIGHT if in_title else 1)
    is_carried = carried and carried >= (carried + missing) * _LEAST_SHARE
    return None if is_carried else "The messages that it cites are about something else."


def invented_literal(evidence: Evidence) -> str | None:
    # The claim's people have become "someone", in paths and commands too.
    source = " ".join(line.text for line in (evidence.talk.lines[0], *evidence.lines)).replace("[person]", "someone")
    literal = next(unsupported(evidence.text, source), None)
    return f"The messages that it cites never mention {literal}." if literal else None


def invented_name(evidence: Evidence) -> str | None:
    """A product or a vendor that nobody in the thread mentions."""
    proper = {word.lower() for word in _PROPER_NOUN.findall(evidence.text)} | _TECHNICAL
    known = [*evidence.talk.vocabulary, *evidence.talk.title]
    name = next(
        (term.word for term in evidence.content if term.word in proper and not any(map(term.means, known))), None
    )
    return f"The thread never mentions {name}." if name else None


def invented_clause(evidence: Evidence) -> str | None:
    near = [*evidence.said, *evidence.talk.title]
    for clause in evidence.claimed:
        content = [term for term in clause.terms if term.is_content]
        specific = [term for term in content if not term.is_stock]
        uncited = [term for term in specific if not any(map(term.means, near))]
        novel = [term for term in uncited if not any(map(term.is_form_of, evidence.talk.vocabulary))]
        carried = len(specific) - len(uncited)
        is_bare = len(content) > 1 and uncited and not any(term.is_form_of(said) for term in content for said in near)
        if (len(novel) >= _NOVEL_WORDS and len(uncited) > carried + (carried > 1)) or (
            is_bare and not carried and (novel or len(uncited) > 1)
        ):
            return f"Its messages do not carry “{clause.text}”."
    return None
