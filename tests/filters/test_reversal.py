import pytest

from tests.filters.test_support import objection


@pytest.mark.parametrize(
    ("role", "said", "faithful", "reversed_"),
    [
        ("symptom", "no orders were lost", "Orders were not lost.", "Orders were lost."),
        ("symptom", "cpu is pegged but memory isn't", "CPU was pegged.", "Memory was pegged."),
        ("symptom", "the player never stopped working", "The player kept working.", "The player stopped working."),
        ("symptom", "scoring hasn't gone down", "Scoring did not go down.", "Scoring went down."),
        ("symptom", "desktop hasn't regressed", "Desktop was unaffected.", "Desktop regressed."),
        ("symptom", "workers don't seem bothered", "Workers were unaffected.", "Workers were bothered."),
        ("symptom", "uploads fail, downloads are fine", "Downloads worked.", "Downloads failed."),
        (
            "symptom",
            "feeds are blank for members, guest ones aren't blank",
            "Feeds were blank for members.",
            "Feeds were blank for guests.",
        ),
        ("state", "the replica isn't back", "The replica is not back.", "The replica is back."),
        ("state", "no tagged images were removed", "Tagged images were kept.", "Tagged images were removed."),
        ("state", "guests aren't rehoused yet", "Guests still need rehousing.", "Guests were rehoused."),
        ("cause", "the job failed to renew the cert", "The cert was not renewed.", "The job renewed the cert."),
        ("cause", "it fetches without a timeout", "The fetch had no timeout.", "It fetches with a timeout."),
        ("did", "lowered the pool size", "Reduced the pool size.", "Raised the pool size."),
    ],
)
def test_a_denial_may_be_reworded_and_not_lost(role, said, faithful, reversed_):
    assert objection(role, faithful, said) == ""
    assert "opposite" in objection(role, reversed_, said)


@pytest.mark.parametrize(
    ("role", "said", "text"),
    [
        ("state", ["409s flatlined"], "The 409s stopped."),
        ("state", ["was any mail deleted", "no, none of it"], "No mail was deleted."),
        ("cause", ["the app sends seconds, we expect millis"], "The app sent seconds rather than milliseconds."),
        (
            "cause",
            ["the gateway got a new address", "and the bank only accepts allowlisted addresses"],
            "The bank did not accept the gateway's new address.",
        ),
    ],
)
def test_a_denial_that_follows_from_the_messages_stands(role, said, text):
    assert objection(role, text, *said) == ""
