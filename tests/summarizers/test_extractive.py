import pytest

from afternote.findings import DEEDS, Role
from filters.check import check
from summarizers.extractive import ExtractiveSummarizer
from tests.filters.build import transcript


def claims(*texts):
    findings = ExtractiveSummarizer().summarize(transcript(*texts)[0]).findings
    return [(claim.role.value, claim.text) for claim in findings.claims if claim.role != "symptom"]


def test_an_action_takes_its_label_from_the_effect_reported_after_it():
    assert claims("restarted the workers", "no change", "ok, flushed the cache", "errors are gone") == [
        ("failed", "restarted the workers"),
        ("fix", "flushed the cache"),
        ("state", "errors are gone"),
    ]
    assert claims("bumped the limit") == [("did", "bumped the limit")]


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


@pytest.mark.parametrize("news", ["errors at 0.1%", "orders are arriving again", "i can push again", "12/12 healthy"])
def test_good_news_in_a_responders_own_words_makes_a_deed_the_fix(news):
    assert ("fix", "restarted the api") in claims("restarted the api", news)


@pytest.mark.parametrize(
    "news",
    [
        "users are logging out again",
        "5xx appearing again",
        "requests are queueing now",
        "success rate is falling",
        "the error is back",
        "3 failures in a row",
        "3/3 pods crashed",
        "is it working again?",
        "health check is green but checkout is failing",
    ],
)
def test_bad_news_that_sounds_like_good_news_does_not(news):
    assert not {"fix", "state"} & {role for role, _ in claims("restarted the api", news)}


@pytest.mark.parametrize(
    ("texts", "deed"),
    [
        (["i'll restart the workers", "graphs look odd", "ok it's back up"], "restarted the workers"),
        (["cordon the bad node", "ok that's done, waiting for the pods"], "cordoned the bad node"),
        (["i have a patch to pin urllib3", "that merged"], "pinned urllib3"),
    ],
)
def test_a_promise_a_request_or_a_patch_is_a_deed_once_it_is_reported_done(texts, deed):
    told, scrub = transcript(*texts)
    checked = check(ExtractiveSummarizer().summarize(told).findings, told, scrub)
    assert [claim.text for claim in checked.kept if claim.role in DEEDS] == [deed]


@pytest.mark.parametrize(
    "texts",
    [
        ["i'll restart the workers", "is it back up?"],
        ["i'll restart the workers", "wait, hold off on the workers", "it's back up"],
        ["i'll restart the workers if it gets worse", "graphs look odd", "it's back up"],
        ["i'll restart the workers", "graphs look odd", "it's back up by itself"],
        ["i'll restart the workers", "graphs look odd", "lag is back up to 900"],
    ],
)
def test_a_promise_that_was_not_kept_is_no_deed(texts):
    assert not DEEDS & {Role(role) for role, _ in claims(*texts)}


def test_symptoms_alone_are_no_cause():
    assert claims("checkout is down", "pods are crashlooping") == []


def test_the_parts_of_a_cause_share_one_label():
    found = claims(
        "checkout is slow for everyone",
        "graphs show it began at noon",
        "the db connection pool is exhausted, every connection is held by the export job",
        "killed the export job",
        "latency is back to normal",
        "ah, i think the export job lost its timeout in yesterday's deploy, so it never lets a connection go",
    )
    assert [role for role, _ in found if role in {"cause", "suspected"}] == ["suspected", "suspected"]


def test_the_end_of_a_very_long_thread_is_read():
    noise = [f"restarted pod-{number}, no change" for number in range(2_000)]
    found = claims(*noise, "the root cause is an expired tls certificate", "renewed the certificate", "errors are gone")
    assert {("cause", "an expired tls certificate"), ("fix", "renewed the certificate")} <= set(found)
