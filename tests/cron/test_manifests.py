"""The deployment files agree with the code."""

import json
from pathlib import Path

import yaml

from afternote import config
from summarizers.bedrock import default_model
from tests.fakes.world import STORY

CRON = Path(__file__).parents[2] / "cron"


def container_settings():
    *_, cronjob = yaml.safe_load_all((CRON / "cronjob.yaml").read_text())
    [container] = cronjob["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    return container, *config.load({}, {entry["name"]: entry["value"] for entry in container["env"]})


def test_the_cronjob_keeps_its_ledger_on_the_volume():
    container, settings, _ = container_settings()
    mounts = {mount["name"]: Path(mount["mountPath"]) for mount in container["volumeMounts"]}
    assert settings.state.parent == mounts["ledger"]


def test_the_iam_policy_allows_the_default_model_and_nothing_else():
    model = default_model(container_settings()[2].aws_region)
    statements = json.loads((CRON / "iam-policy.json").read_text())["Statement"]
    assert [(statement["Action"], statement["Resource"].rpartition("/")[2]) for statement in statements] == [
        ("bedrock:InvokeModel", model),
        ("bedrock:InvokeModel", model.removeprefix("us.")),
    ]


def test_the_slack_app_only_reads_and_works_without_the_private_scopes(world):
    scopes = yaml.safe_load((CRON / "slack-app-manifest.yaml").read_text())["oauth_config"]["scopes"]["bot"]
    assert {scope.partition(":")[2] for scope in scopes} == {"read", "history"}

    world.slack.scopes = {scope for scope in scopes if not scope.startswith("groups:")}
    world.incident("Q0AAAAAAAAAAAA", STORY)
    assert world.afternote("run").reasons == {"Q0AAAAAAAAAAAA": "created"}
