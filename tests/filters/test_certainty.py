import pytest

from tests.filters.test_support import objection


@pytest.mark.parametrize(
    "said",
    [
        "seems to be the cdn config",
        "i have a sneaking feeling it's the cdn config",
        "the cdn config changed. haven't verified that",
        "the cdn config changed at noon, might be related",
        "can't rule out the cdn config",
    ],
)
def test_a_hedged_cause_is_only_suspected(said):
    assert "Kept as “Suspected”" in objection("cause", "The CDN config.", said)


@pytest.mark.parametrize(
    "said",
    [
        "remind me to prune the cache",
        "the idea is to prune the cache",
        "the cache could do with a prune",
        "what about pruning the cache",
        "pruning the cache is a job for tomorrow",
        "has the cache been pruned",
        "a cache prune is on the list",
        "haven't touched the cache",
    ],
)
def test_what_is_only_wished_asked_or_put_off_was_not_done(said):
    assert objection("did", "Pruned the cache.", said)


@pytest.mark.parametrize(
    "said",
    [
        "pruned the cache on a hunch",
        "had to prune the cache",
        "pruning the cache, will report back",
        "cache prune done",
        "did `cache prune` by hand",
    ],
)
def test_a_deed_may_be_told_in_many_forms(said):
    assert objection("did", "Pruned the cache.", said) == ""


@pytest.mark.parametrize(
    ("role", "said", "text"),
    [
        ("cause", ["the library assumes two decimals"], "The library assumed two decimals."),
        ("cause", ["how long is the poll interval?", "5 min, too short"], "The poll interval was too short."),
        ("state", ["tenants will be debited late"], "Tenants will be debited late."),
        ("state", ["the queue is probably empty"], "The queue is probably empty."),
    ],
)
def test_a_claim_no_surer_than_its_messages_stands(role, said, text):
    assert objection(role, text, *said) == ""
