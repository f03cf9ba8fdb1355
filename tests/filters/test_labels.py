import pytest

from tests.filters.build import transcript
from tests.filters.test_check import judge

THREAD = transcript(
    "the replica is fine",  # 2
    "orders are still failing",
    "no idea what the root cause is",
    "restarted the proxy",  # 5
    "orders are going through again",
    "unrelated but your mic was on during all hands",
)


@pytest.mark.parametrize(
    ("role", "at", "text", "why"),
    [
        ("cause", [2], "The replica is fine.", "tells what was well"),
        ("suspected", [4], "No idea what the root cause is.", "names nothing"),
        ("cause", [5], "Restarted the proxy.", "it was the remedy"),
        ("did", [2], "The replica.", "not something that anybody did"),
        ("did", [5], "The proxy is broken.", "not something that anybody did"),
        ("cause", [7], "A mic was on during all hands.", "about something else"),
        ("todo", [5], "Restart the proxy.", "it was done"),
        ("state", [3], "Orders are still failing.", "things changed after that"),
    ],
)
def test_a_true_sentence_under_the_wrong_kind_of_label_is_dropped(role, at, text, why):
    kept, objection = judge(role, at, text, THREAD)
    assert not kept
    assert why in objection
