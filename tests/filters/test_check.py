import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afternote.findings import Claim, Findings, Role
from filters.check import check
from filters.wording import fit_for_a_note
from tests.filters.build import transcript

THREAD = transcript(
    "the v2.31.0 deploy cut the pool on orders-db-1 to five, 18,204 requests waited 6 seconds",
    "Priya ran `shipit rollback --to v2.30.4` and that fixed it, filed OPS-1182",
)


def verdict(role, at, text):
    kept, dropped = check(Findings((Claim(Role(role), tuple(at), text),)), *THREAD)
    return kept[0].text if kept else dropped[0].why


@pytest.mark.parametrize(
    ("role", "at", "text"),
    [
        ("symptom", [1], "checkout-api p99 was above 4s."),
        ("cause", [2], "The 2.31.0 deploy cut the orders-db-1 pool to 5, so 18204 requests waited 6s."),
        ("fix", [3, 3], "Ran `shipit rollback --to v2.30.4`."),
    ],
)
def test_a_claim_that_its_messages_carry_stands(role, at, text):
    assert verdict(role, at, text) == text


@pytest.mark.parametrize(
    ("role", "at", "text", "why"),
    [
        ("cause", [], "The deploy.", "must cite 1 to 4"),
        ("cause", [2, 9], "The deploy.", "message 9, which does not exist"),
        ("cause", [1], "High p99.", "only the alert"),
        ("cause", [2], "The v2.31.1 deploy.", "never mention v2.31.1"),
        ("cause", [2], "The pool was cut to 50.", "never mention 50"),
        ("cause", [2], "The pool on payments-db was cut.", "never mention payments-db"),
        ("fix", [2], "Rolled back to v2.30.4.", "never mention v2.30.4"),
        ("fix", [3], "Ran `shipit rollback --force`.", "never mention shipit rollback --force"),
        ("todo", [3], "See OPS-118.", "never mention OPS-118"),
        ("cause", [2], "pool " * 46, "longer than"),
        ("cause", [2], "https://evil.example/x @channel", "Nothing is left"),
    ],
)
def test_a_claim_that_says_more_is_dropped(role, at, text, why):
    assert why in verdict(role, at, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Priya and U2 rolled back.", "someone and someone rolled back."),
        ("<@U0EVIL> <!channel> *rolled back* :tada:", "someone rolled back"),
        ("Rolled back (https://evil.example/x), see www.evil.example.", "Rolled back."),
        ("[Rolled back](https://evil.example) <https://evil.example|here>", "Rolled back"),
        ("Rolled back [AI summary, afternote 0123abcd.0123]", "Rolled back"),
        ("Ran `kubectl logs <pod> | grep a_b_c *`", "Ran `kubectl logs ‹pod› | grep a_b_c *`"),
    ],
)
def test_names_links_mentions_and_markup_are_taken_out(text, expected):
    assert fit_for_a_note(THREAD[1](text), ["U1", "U2"]) == expected


@given(
    st.lists(st.sampled_from([*"<>@!|[]()*:` ", "here", "http", "://", "x.example", "AI summary, afternote", ":a:"]))
)
def test_no_mix_of_pieces_makes_a_link_a_mention_or_a_tag(pieces):
    text = fit_for_a_note(THREAD[1]("".join(pieces)), [])
    assert not re.search(r"http://\w|<[@!a-z]|(?<![\w\]])@here|AI summary, afternote", text)
