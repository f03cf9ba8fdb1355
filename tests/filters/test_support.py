import pytest

from tests.filters.build import transcript
from tests.filters.test_check import judge


def objection(role, text, *said):
    return judge(role, range(2, len(said) + 2), text, transcript(*said))[1]


@pytest.mark.parametrize(
    ("role", "said", "text"),
    [
        ("state", "the fd limit is 200k now", "The file descriptor limit is 200k."),
        ("symptom", "the pods ran out of memory", "The pods hit OOM."),
        ("did", "set the user-facing banner", "Set the customer-facing banner."),
        ("did", "reran the job", "Re-ran the job."),
        ("suspected", "maybe github", "A GitHub outage."),
        ("did", "changed the wrapper to multipart, plus set -o pipefail", "Moved to multipart and enabled pipefail."),
        ("fix", "restarted the indexer, all good now", "Restarted the indexer and restored service."),
        ("cause", "the slot is from the debezium poc", "A slot, left over from a Debezium proof of concept."),
    ],
)
def test_a_paraphrase_stands(role, said, text):
    assert objection(role, text, said) == ""


@pytest.mark.parametrize(
    ("role", "said", "text", "invented"),
    [
        ("cause", "firmware stretched keepalive", "Firmware stretched keepalive to save battery.", "to save battery"),
        ("cause", "a bot uploaded huge clips", "A bot uploaded huge clips using a stolen badge.", "using a stolen"),
        ("cause", "a huge pdf was nacked", "A huge PDF from a rogue scanner was nacked.", "from a rogue scanner"),
        ("did", "published a new crl", "Published a new CRL and restarted the api.", "and restarted the api"),
        ("cause", "a dump blocked replay", "A dump blocked replay after its cache cluster was evicted.", "after its"),
        ("state", "fresh pods, same 503s", "Pods give 503s, but are not blocking requests.", "but are not"),
        ("did", "renewed the cert", "Renewed the cert and deleted the cert.", "and deleted the cert"),
        ("did", "cleared the stale lock", "Cleared the stale lock and restored the backup.", "and restored the"),
    ],
)
def test_a_phrase_or_a_deed_that_nobody_said_does_not_stand(role, said, text, invented):
    assert f"do not carry “{invented}" in objection(role, text, said)


@pytest.mark.parametrize(
    ("said", "text", "invented"),
    [
        ("the frame-src directive blocked the iframe", "The script-src directive blocked the iframe.", "script-src"),
        ("the cron is in Europe/London", "The cron is in Europe/Lisbon.", "europe/lisbon"),
        ("sid was part of the cache key", "The uid was part of the cache key.", "uid"),
    ],
)
def test_a_name_that_is_nearly_the_one_said_does_not_stand(said, text, invented):
    assert invented in objection("cause", text, said)
