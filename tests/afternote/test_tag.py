from hypothesis import given
from hypothesis import strategies as st

from afternote.tag import Tag, read_tag, sign

RELEASED = "Resolution Note: Disk full. [AI summary, afternote 3fa9c1d2.c665] https://acme.slack.com/archives/C1/p1"


def test_a_note_signed_by_a_released_version_is_still_ours():
    assert read_tag(RELEASED, "Q1") == Tag("3fa9c1d2", edited=False)


def test_an_edit_anywhere_or_another_incident_breaks_the_checksum():
    for edited in (RELEASED.replace("full", "fine"), RELEASED + " Also DNS.", RELEASED.replace("p1", "p2")):
        assert read_tag(edited, "Q1").edited
    assert read_tag(RELEASED, "Q2").edited
    assert read_tag("Resolution Note: Disk full.", "Q1") is None


@given(st.text(), st.sampled_from([None, "https://acme.slack.com/x"]))
def test_a_change_of_whitespace_is_no_edit(body, link):
    note = sign(body, incident_id="Q1", revision="0123abcd", link=link)
    assert read_tag(note.replace(" ", "\r\n ") + "\n", "Q1") == Tag("0123abcd", edited=False)
