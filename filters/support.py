"""Finds wording that says more than a claim's messages, or the opposite."""

import re
from collections.abc import Iterable
from itertools import groupby

from afternote import data
from afternote.findings import DEEDS, Role
from filters.evidence import Evidence
from filters.literals import unsupported
from filters.speech import Clause, Mood
from filters.terms import OPPOSITES, Term

_TECHNICAL = data.words("filters", "names", "technical")
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_VERB = re.compile(r"\b(?:\w{2,}ed|is|are|was|were|had|has|have|ran|fell|rose)\b")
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
        if (len(novel) >= _NOVEL_WORDS and len(uncited) > carried) or (
            is_bare and not carried and (novel or len(uncited) > 1)
        ):
            return f"Its messages do not carry “{clause.text}”."
    return None


def reversed_meaning(evidence: Evidence) -> str | None:
    """The label of a dead end holds its negation, and a follow-up asks for what is not so yet."""
    if evidence.role in {Role.RULED_OUT, Role.FAILED, Role.TODO} or evidence.is_quotation:
        return None
    said = [clause for sentence in evidence.cited for clause in sentence.clauses if clause.mood is not Mood.QUESTION]
    facts = [clause for clause in said if clause.mood is Mood.FACT]
    # "No index" is no contradiction of "added an index", so of an action only the verb counts.
    asserted = evidence.content[:1] if evidence.role in DEEDS else evidence.content
    for clause, following in zip(evidence.claimed, [*evidence.claimed[1:], None], strict=True):
        whole = (
            Clause(f"{clause.text} {following.text}", Mood.FACT)
            if following and _is_one_subject(clause, following)
            else clause
        )
        denied_here = [term for term in clause.terms if term.negated and term.is_content]
        added = not any(_denies(other, term) for other in said for term in denied_here) and any(
            _affirms(other, term, clause) for other in said for term in denied_here
        )
        lost = any(
            any(map(denied.means, asserted))
            and _affirms(whole, denied, other)
            and not any(_affirms(fact, denied, other) for fact in facts)
            for other in said
            for denied in _denied(other)
        )
        if added or lost or _is_opposite(clause.terms, evidence.said):
            return f"Its messages say the opposite of “{clause.text}”."
    return None


def _is_one_subject(clause: Clause, following: Clause) -> bool:
    """As in "logins to shell1 and shell2 failed", where the verb is in the second half."""
    return following.text.startswith("and ") and not _VERB.search(clause.text)


def _denied(clause: Clause) -> list[Term]:
    """The first word under each negation."""
    runs = groupby((term for term in clause.terms if term.is_content), key=lambda term: term.negated)
    return [next(run) for negated, run in runs if negated]


def _denies(clause: Clause, denied: Term) -> bool:
    return clause.is_denial and any(map(denied.means, clause.terms))


def _affirms(clause: Clause, denied: Term, denial: Clause) -> bool:
    """Whether a clause has the denied word with no "not", neither outright nor in a word such as "failed"."""
    if clause.is_denial:
        return False
    # "Unaffected" denies "affected", and not the words that mean the same as "unaffected".
    is_same = denied.means if denial.is_denial else denied.is_form_of
    others = [term for term in clause.terms if not is_same(term) and not any(map(term.is_form_of, denial.terms))]
    return any(is_same(term) and not term.negated for term in clause.terms) and not any(
        term.is_negative for term in others
    )


def _is_opposite(claimed: Iterable[Term], said: Iterable[Term]) -> bool:
    ours, theirs = ({form for term in side if not term.negated for form in term.stems} for side in (claimed, said))
    return any(
        ours & one and theirs & other and not theirs & one and not ours & other
        for pair in OPPOSITES
        for one, other in (pair, pair[::-1])
    )
