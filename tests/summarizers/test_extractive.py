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


@pytest.mark.parametrize(
    "deed",
    [
        "pg_terminate_backend(411) done",
        "feature flag off",
        "reopened port 5432",
        "new certificate is published",
        "pool_mode back to session-pooling",
        "did a rolling restart of the brokers",
        "canary host excluded from the pool",
        "quarantined message 88",
    ],
)
def test_a_terse_deed_is_found_and_passes_the_checks(deed):
    told, scrub = transcript("checkout is failing", deed, "errors are gone")
    checked = check(ExtractiveSummarizer().summarize(told).findings, told, scrub)
    assert [(claim.role, claim.text) for claim in checked.kept if claim.role in DEEDS] == [(Role.FIX, deed)]


@pytest.mark.parametrize(
    "text",
    [
        "we run 900 pods on that subnet",
        "every worker gets kicked before it commits",
        "dropped connections are all from one zone",
        "pending 12",
        "downgrading to sev3",
        "I flipped the policy to enforcing. my fault",
    ],
)
def test_habits_readings_paperwork_and_confessions_are_no_deeds(text):
    assert not DEEDS & {Role(role) for role, _ in claims("checkout is failing", text, "errors are gone")}


@pytest.mark.parametrize(
    ("news", "label"),
    [
        (["now it's WORSE"], "failed"),
        (["still 503 for me"], "failed"),
        (["nope, 640 queued", "flushed the cache"], "failed"),
        (["ran for a minute and froze again", "flushed the cache"], "failed"),
        (["41% on the new pods", "flushed the cache"], "failed"),
        (["nope, not seeing it any more", "flushed the cache"], "did"),
        (["cache is still cold"], "did"),
        (["99%. thanks for nothing"], "did"),
        (["brokers all healthy. look elsewhere", "errors unchanged"], "failed"),
        (["loss 0", "cleaned the fibre, same reading"], "fix"),
        (["0.2%. thanks, that was quick"], "fix"),
        (["0.2%"], "did"),
        (["still waiting for the pods"], "did"),
        (["back to normal. on its own"], "did"),
    ],
)
def test_a_deed_is_labelled_by_the_news_that_is_about_it(news, label):
    assert (label, "restarted the api") in claims("40% of checkouts fail", "restarted the api", *news)


def test_the_same_address_is_not_the_same_error():
    assert claims("recreated the beacon, same ip") == [("did", "recreated the beacon, same ip")]


@pytest.mark.parametrize(
    "text",
    [
        "what is this stale cron job and why is it holding the lock",
        "the cron job holds a stale lock, how",
        "no running cron jobs were killed",
        "the cron table was not corrupted",
        "put a timeout on the cron lock so it never gets stuck",
        "the cron lock needs a timeout so it never gets stuck",
        "monday: check the stale cron lock on the other cluster",
    ],
)
def test_questions_reassurances_and_chores_are_no_suspects(text):
    found = claims("checkout is slow", "killed the cron job", "latency is back to normal", text)
    assert not {"cause", "suspected"} & {role for role, _ in found}


def test_a_cause_runs_to_the_end_of_its_message():
    cause = "the nightly upgrade pulled a newer driver library. loaded kernel module is still 550.90"
    found = claims(
        "gpu jobs fail", "```NVML: version mismatch```", cause, "rebooted the nodes", "jobs are running again"
    )
    assert [text for role, text in found if role in {"cause", "suspected"}] == [cause]


@pytest.mark.parametrize(("denial", "things"), [("not the deploy", ["the deploy"]), ("not ideal", []), ("not it", [])])
def test_a_bare_denial_rules_out_only_what_was_brought_up(denial, things):
    found = claims("bet it is the deploy", f"first error is at 13:56. {denial}")
    assert [text for role, text in found if role == "ruled_out"] == things


@pytest.mark.parametrize("prompt", ["", "$ "])
def test_pasted_steps_are_told_whole_and_without_their_output(prompt):
    steps = ["kubectl scale deploy/api --replicas=0", "cachectl wipe", "kubectl scale deploy/api --replicas=3"]
    paste = "\n".join(f"{prompt}{step}\ndeployment.apps/api scaled" for step in steps)
    told, scrub = transcript("api is failing", f"fixed with\n```{paste}```", "recovered")
    kept = check(ExtractiveSummarizer().summarize(told).findings, told, scrub).kept
    assert [claim.text for claim in kept if claim.role in DEEDS] == [", then ".join(f"`{step}`" for step in steps)]


def test_a_relapse_is_no_recovery():
    found = claims("rolled back, recovered", "it's back :( reopening", "had to purge the CDN too", "errors are gone")
    assert ("fix", "purged the CDN too") in found
    assert not [text for _, text in found if "reopening" in text]
