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


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("tunnel has been up 41 days, its not the vpn", []),
        ("vpn is fine, last packet 4 secs ago", []),
        ("the tunnel logs are clean. not that", []),
        ("yep, the vpn dropped at 9 and never came back", ["cause"]),
    ],
)
def test_a_theory_that_is_cited_with_its_refutation_does_not_stand(reply, expected):
    assert labels("cause", [2, 3], "The VPN dropped.", "vpn dropped probly", reply) == expected


def test_a_denial_that_leads_on_to_the_cause_refutes_nothing():
    said = "whats that slot? we deleted its connector", "not the slot. so postgres is keeping every bit of wal"
    assert labels("cause", [2, 3], "The slot of a deleted connector retained WAL.", *said) == ["cause"]


@pytest.mark.parametrize("reply", ["wrong again within 2 mins", "abend again same offset", "it flips right back"])
def test_trouble_that_returns_makes_an_action_a_dud(reply):
    assert labels("fix", [2, 3], "Flushed the cache.", "flushed the cache", reply) == ["failed"]


@pytest.mark.parametrize(
    ("role", "text", "said"),
    [
        ("cause", "The expired stripe key.", ["> root cause is the expired stripe key\nold news, doesn't apply here"]),
        ("cause", "Logrotate was broken.", ["last time this was caused by logrotate being broken"]),
        (
            "fix",
            "Raised the memory limit.",
            ["raised the memory limit, that fixed it", "which pod?", "sorry wrong thread"],
        ),
        ("fix", "Scaled to 20 replicas.", ["scaled to 20 replicas, fixed", "correction: 12 replicas, not 20"]),
    ],
)
def test_words_that_were_withdrawn_or_tell_of_another_incident_do_not_stand(role, text, said):
    assert labels(role, [2], text, *said) == []
