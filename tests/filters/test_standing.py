import pytest

from tests.filters.build import transcript
from tests.filters.test_check import judge

SEARCH = (
    "every worker waits on the font host",
    "the allowlist lost that entry at noon",
    "so each render hangs for a minute",
)
MENDED = ("restored the allowlist entry", "latency is back to normal")


def labels(role, at, text, *said):
    return [label for label, _ in judge(role, at, text, transcript(*said))[0]]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (("my spidey sense says memcached", *SEARCH, *MENDED), ["suspected"]),
        (("memcached is overloaded", *SEARCH, *MENDED), ["suspected"]),
        (("memcached is overloaded", "yep, the graph agrees with you", *SEARCH, *MENDED), ["cause"]),
        (("memcached is overloaded", *SEARCH, "resized memcached", MENDED[1]), ["cause"]),
        (("memcached is overloaded", "restarted the workers", MENDED[1], *SEARCH), ["cause"]),
        (("memcached is overloaded", "forget what i said about it all, i was wrong"), []),
        (("memcached is overloaded", "the errors started an hour before memcached filled"), []),
    ],
)
def test_an_early_theory_is_the_cause_only_if_the_thread_does_not_move_on(said, expected):
    assert labels("cause", [2], "Memcached was overloaded.", *said) == expected


@pytest.mark.parametrize(
    ("reply", "rest", "expected"),
    [
        ("the graph couldn't care less", (*SEARCH, *MENDED), ["did"]),
        ("exactly as slow as ever", (*SEARCH, "hard to say what to try"), ["did"]),
        ("p99 is 80ms", (), ["fix"]),
        ("latency is back to normal", (*SEARCH, *MENDED), ["fix"]),
    ],
)
def test_an_action_after_which_the_search_goes_on_is_the_fix_only_if_it_is_said_to_help(reply, rest, expected):
    assert labels("fix", [2, 3], "Restarted the pods.", "restarted the pods", reply, *rest) == expected


def test_citing_the_no_along_with_a_theory_does_not_bear_it_out():
    assert labels("cause", [2, 3], "A DDoS.", "its a ddos again", "nah edge traffic is dead normal") == []


def test_a_promise_after_a_fact_is_not_a_deed():
    assert (
        labels("did", [2], "The junk objects were deleted.", "lots of junk objects tho, will delete them later") == []
    )
