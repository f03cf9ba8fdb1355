"""Every shape in which Slack carries words, and PagerDuty a link."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afternote.chat import Card, Poster
from sources.cards import people_named, read_card
from sources.markup import message_text
from sources.members import Members
from sources.threads import ThreadReader
from tests.fakes.slack import user

ID = "Q1H7KD2M9XW4TB"
URL = f"https://acme.pagerduty.com/incidents/{ID}"
OTHER = "https://acme.pagerduty.com/incidents/PT4KHLK"


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def rich(kind, *elements):
    return {"blocks": [{"type": "rich_text", "elements": [{"type": kind, "elements": list(elements)}]}]}


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"text": "a &lt; b &amp;&amp; c &amp;gt; <#C1|ops>"}, "a < b && c &gt; #ops"),
        ({"text": "<@U1|priya> <!subteam^S1|@dba> <!here>"}, "<@U1> @here @here"),
        (
            {"text": "<https://x.example/a?b=1&amp;c|graph> <https://y.example>"},
            "graph (https://x.example/a?b=1&c) https://y.example",
        ),
        (
            {"text": "<http://db.internal|db.internal> <mailto:a@b.example|a> <tel:+15550100|call>"},
            "db.internal a@b.example tel:+15550100",
        ),
        ({"files": [{"preview": "OOMKilled"}, {"mode": "hidden_by_limit"}]}, "```OOMKilled```"),
        (
            rich(
                "rich_text_section",
                {"type": "user", "user_id": "U1"},
                {"type": "text", "text": "x", "style": {"code": True}},
            ),
            "<@U1>`x`",
        ),
        (rich("rich_text_preformatted", {"type": "text", "text": "panic"}, {"type": "novelty"}), "```panic```"),
        ({"text": "Update", "blocks": [{"type": "novelty"}, section("Rolled back to v2")]}, "Rolled back to v2"),
        ({"text": "", "attachments": [{"text": "the disk was full"}]}, "the disk was full"),
        ({"text": "like this?", "attachments": [{"is_msg_unfurl": True, "text": "it was DNS"}]}, "like this?"),
        ({"text": None, "blocks": None, "files": None}, ""),
    ],
)
def test_a_message_becomes_what_its_author_said(message, text):
    assert message_text(message) == text


@pytest.mark.parametrize(
    "post",
    [
        {"text": f"*<{URL}?utm_source=slack|Disk>*\nSimilar to <{OTHER}|this one>"},
        {"text": f"<{URL.replace('acme', 'acme.eu')}|Disk>"},
        {"text": f"<{URL}|see {OTHER}>"},
        {"text": URL},
        {"attachments": [{"title_link": URL, "title": "Disk", "text": f"<{OTHER}|related>"}]},
        {"attachments": [{"fallback": f"Triggered: {URL}"}]},
        {"text": "Disk", "blocks": [section(f"*<{URL}|Disk>*"), section(f"<{OTHER}|related>")]},
        {"attachments": [{"blocks": [section(f"<{URL}|Disk>")]}]},
        {"text": "Disk", "blocks": [{"type": "actions", "elements": [{"type": "button", "url": URL}]}]},
    ],
)
def test_the_incident_is_found_wherever_the_card_keeps_it(post):
    assert read_card(post).incident_ids == (ID,)


def test_a_card_gives_its_title_service_and_status():
    text = f":red_circle: *<{URL}|Disk &gt; 95%>*\n*Service:* <https://acme.pagerduty.com/services/P1|orders-db>"
    assert read_card({"text": text}) == Card((ID,), "Disk > 95%", "orders-db", resolved=False)


def test_two_headline_links_are_ambiguous_and_a_lookalike_host_is_none():
    assert read_card({"text": f"<{URL}|a> and <{OTHER}|b>"}).incident_ids == (ID, "PT4KHLK")
    assert read_card({"text": f"<https://pagerduty.com.evil.example/incidents/{ID}|a>"}).incident_ids == ()


def test_pagerdutys_replies_give_away_names():
    assert people_named("Reassigned to Siobhán O'Rourke by Ludo van der Berg") == [
        "Siobhán O'Rourke",
        "Ludo van der Berg",
    ]


@pytest.mark.parametrize(
    ("sender", "poster"),
    [
        ({"app_id": "A1FKYAUUX"}, Poster.PAGERDUTY),
        ({"bot_profile": {"app_id": "A0238CWMJDB"}}, Poster.PAGERDUTY),
        ({"user": "U0PD"}, Poster.PAGERDUTY),
        ({"bot_id": "B0CONFIGURED"}, Poster.PAGERDUTY),
        ({"bot_id": "B0HOOK", "username": "PagerDuty", "bot_profile": {"name": "PagerDuty"}}, Poster.OTHER),
        ({"user": "U0JOKER"}, Poster.OTHER),
        ({"subtype": "tombstone", "user": "USLACKBOT"}, Poster.DELETED),
    ],
)
def test_pagerduty_is_known_by_id_and_never_by_a_name_that_anyone_can_take(sender, poster):
    users = [user("U0PD", "pagerduty_slack_bot", "PagerDuty", is_bot=True), user("U0JOKER", "j", "pagerduty_slack_bot")]
    reader = ThreadReader(Members(users, {}.get), ["B0CONFIGURED"])
    assert reader.root("C1", {"ts": "1.0", "text": f"<{URL}|Disk>", **sender}).poster is poster


KEYS = ["text", "type", "blocks", "attachments", "elements", "fields", "files", "style", "title_link", "preview", "url"]
LEAVES = st.none() | st.integers() | st.sampled_from(["section", "rich_text", "rich_text_section", "link", URL, ""])


@given(
    st.dictionaries(
        st.sampled_from(KEYS),
        st.recursive(
            LEAVES,
            lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
            max_leaves=12,
        ),
        max_size=4,
    )
)
def test_no_oddly_shaped_post_stops_a_sweep(post):
    assert read_card(post).incident_ids in {(), (ID,)}
