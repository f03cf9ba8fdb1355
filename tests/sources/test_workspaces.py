"""The Web API and an export give the same records."""

import json
import shutil
import threading
import zipfile

import pytest

from afternote.chat import ThreadRef
from afternote.errors import GoneError, SetupError
from clients.slack import SlackClient
from sources import export_files
from sources.slack_api import SlackWorkspace
from sources.slack_export import SlackExport
from tests.fakes import slack


@pytest.fixture
def root(world):
    fake = world.slack
    fake.page = 2
    root = fake.card("Q0AAAAAAAAAAAA", hours_ago=100)
    fake.reply(root, "first")
    fake.reply(root, "Acknowledged by Teodora Vasquez", slack.PAGERDUTY, app_id="A1FKYAUUX")
    fake.reply(root, "through an app", slack.WILL, bot_id="B0APP", app_id="A0APP")
    fake.reply(root, "from a guest", slack.GUEST)
    fake.reply(root, "a webhook", None, bot_id="B0HOOK", subtype="bot_message")
    fake.reply(root, "a reminder", "USLACKBOT")
    fake.reply(root, "a bot", slack.DEPLOY_BOT)
    fake.reply(root, "days later, also sent to the channel", subtype="thread_broadcast", hours_ago=10)
    fake.reply(fake.post(subtype="tombstone", user="USLACKBOT", text="This message was deleted."), "orphan")
    fake.post(user=slack.JOSE, subtype="channel_join", text="joined")
    return ThreadRef(channel=slack.ALERTS, ts=root)


@pytest.fixture
def export(world, root):  # noqa: ARG001
    return world.slack.export(world.folder / "export")


def live(world):
    return SlackWorkspace(SlackClient(slack.TOKEN, world.slack.url, threading.Event()), None, [])


def everything(chat):
    roots = [root for channel in chat.channels(("#Alerts",)) for root in chat.roots(channel, None, None)]
    return {root: chat.thread(root.ref) for root in roots}, sorted(chat.members.names())


def test_a_thread_holds_peoples_messages_once_and_in_order(world, root):
    thread = live(world).thread(root)
    assert [message.text for message in thread.messages] == [
        "first",
        "through an app",
        "from a guest",
        "days later, also sent to the channel",
    ]
    assert {"Solveig Brandvold", "Teodora Vasquez", "Will Okafor"} <= thread.names


def test_a_folder_and_a_rezipped_export_read_like_the_api(world, export):
    archive = world.folder / "export.zip"
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in export.rglob("*.json"):
            name = file.relative_to(export).as_posix().replace("users.json", "org_users.json")
            zipped.writestr(f"Acme Slack export/{name}", b"\xef\xbb\xbf" + file.read_bytes())
            zipped.writestr(f"__MACOSX/Acme Slack export/._{file.name}", b"\0\5\26\7")
        zipped.writestr("Acme Slack export/alerts/attachments/F1-dump.json", "not json")

    expected = everything(live(world))
    assert len(expected[0]) == 3
    assert everything(SlackExport(export, None, [])) == everything(SlackExport(archive, None, [])) == expected


def test_a_thread_that_the_export_holds_in_part_is_not_read(export, root):
    max((export / "alerts").iterdir(), key=lambda file: "days later" in file.read_text()).unlink()
    with pytest.raises(GoneError, match="of its 8 replies"):
        SlackExport(export, None, []).thread(root)


@pytest.mark.parametrize(
    ("file", "content", "complaint"),
    [
        ("alerts/2020-01-01.json", b'[{"ts": "1.0"', "2020-01-01.json is not valid JSON at line 1"),
        ("alerts/2020-01-01.json", b'[{"text": "caf\xe9"}]', "not UTF-8"),
        ("alerts/2020-01-01.json", b'{"messages": []}', "is not a list"),
        ("alerts/2020-01-01.json", b'[{"ts": 1.5}]', "no ts text in entry 1"),
        ("alerts/2020-01-01.json", b'[{"ts": "noon"}]', "not a time"),
        ("channels.json", json.dumps([{"id": "C1", "name": "alarms"}]).encode(), "no channel #Alerts"),
        ("users.json", None, "has no users.json"),
    ],
)
def test_a_broken_export_names_the_file_and_the_fault(export, file, content, complaint):
    (export / file).write_bytes(content) if content else (export / file).unlink()
    with pytest.raises(SetupError, match=complaint):
        everything(SlackExport(export, None, []))


def test_a_cut_off_zip_and_an_oversized_file_are_refused(world, export, monkeypatch):
    archive = world.folder / "cut.zip"
    shutil.make_archive(archive.with_suffix(""), "zip", export)
    archive.write_bytes(archive.read_bytes()[:-40])
    with pytest.raises(SetupError, match="not a folder or a whole zip"):
        SlackExport(archive, None, [])

    monkeypatch.setattr(export_files, "_LARGEST_FILE", 10)
    with pytest.raises(SetupError, match="over the limit"):
        SlackExport(export, None, [])


def test_the_limit_on_distributed_apps_is_named_when_it_is_met(world):
    world.slack.page = 15
    for _ in range(16):
        world.slack.card("Q0AAAAAAAAAAAA")
    chat = live(world)
    everything(chat)
    assert "internal app" in chat.warnings.pop()


def test_a_chosen_channel_with_no_folder_is_warned_of(export):
    chat = SlackExport(export, "https://acme.slack.com", [])
    chat.channels(("payments",))
    assert chat.warnings == {"The export has no folder of messages for #payments. Is it complete?"}
