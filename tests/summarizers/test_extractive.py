import pytest

from summarizers.extractive import ExtractiveSummarizer
from tests.filters.build import transcript


def claims(*texts):
    findings = ExtractiveSummarizer().summarize(transcript(*texts)[0]).findings
    return [(claim.role.value, claim.text) for claim in findings.claims if claim.role != "symptom"]


def test_an_action_takes_its_label_from_the_effect_reported_after_it():
    assert claims(
        "restarted the workers", "no change", "ok, flushed the cache", "errors are gone", "bumped the limit"
    ) == [
        ("failed", "restarted the workers"),
        ("fix", "flushed the cache"),
        ("did", "bumped the limit"),
    ]


def test_a_cause_told_in_passing_is_found():
    assert claims("disk is at 99%", "ah, kernel bug was filling syslog") == [("cause", "kernel bug was filling syslog")]


def test_a_guess_stays_a_guess():
    assert claims("probably because the cron job overlaps") == [("suspected", "probably because the cron job overlaps")]


def test_what_is_ruled_out_is_no_cause_and_the_cause_is_not_ruled_out():
    assert claims("it's slow because of redis", "it's not redis") == [("ruled_out", "redis")]
    assert claims("it's not dns", "turns out dns lookups timed out") == [("cause", "dns lookups timed out")]


@pytest.mark.parametrize(
    "text",
    [
        "should we roll back?",
        "i could restart the workers",
        "we haven't restarted anything",
        "is it because of the deploy?",
        "we switched that connector off on friday",
        "updated the status page",
    ],
)
def test_questions_plans_and_paperwork_are_not_findings(text):
    assert claims(text) == []


def test_an_attempt_told_twice_is_given_once():
    told = claims("bouncing the api pods", "flushed the cache", "restarting the api pods did not help")
    assert [claim for claim in told if "pods" in claim[1]] == [("failed", "restarting the api pods")]
