"""The deployment files agree with the code."""

import json
from pathlib import Path

import yaml

from afternote import config
from ledger.audit import AUDIT
from summarizers.bedrock import default_model
from tests.fakes.world import STORY

CRON = Path(__file__).parents[2] / "cron"


def container_settings():
    *_, cronjob = yaml.safe_load_all((CRON / "cronjob.yaml").read_text())
    [container] = cronjob["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    return container, *config.load({}, {entry["name"]: entry["value"] for entry in container["env"]})


def statements(service):
    policy = json.loads((CRON / "iam-policy.json").read_text())
    return [statement for statement in policy["Statement"] if f"{service}:" in str(statement["Action"])]


def test_the_cronjob_needs_no_disk_and_the_iam_policy_reaches_its_ledger():
    container, settings, _ = container_settings()
    assert [mount["name"] for mount in container["volumeMounts"]] == ["tmp"]
    bucket, prefix = f"arn:aws:s3:::{settings.state.name}", settings.state.prefix
    assert [(one["Effect"], one["Action"], one["Resource"]) for one in statements("s3")] == [
        ("Allow", ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"], f"{bucket}/{prefix}/*"),
        ("Allow", "s3:ListBucket", bucket),
        ("Deny", "s3:DeleteObject", f"{bucket}/{prefix}/{AUDIT}*"),
    ]


def test_the_iam_policy_allows_the_default_model_and_no_other():
    model = default_model(container_settings()[2].aws_region)
    assert [(statement["Action"], statement["Resource"].rpartition("/")[2]) for statement in statements("bedrock")] == [
        ("bedrock:InvokeModel", model),
        ("bedrock:InvokeModel", model.removeprefix("us.")),
    ]


def test_the_slack_app_only_reads_and_works_without_the_private_scopes(world):
    scopes = yaml.safe_load((CRON / "slack-app-manifest.yaml").read_text())["oauth_config"]["scopes"]["bot"]
    assert {scope.partition(":")[2] for scope in scopes} == {"read", "history"}

    world.slack.scopes = {scope for scope in scopes if not scope.startswith("groups:")}
    world.incident("Q0AAAAAAAAAAAA", STORY)
    assert world.invoke("run").reasons == {"Q0AAAAAAAAAAAA": "created"}
