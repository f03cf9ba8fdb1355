import json

from tests.fakes import pagerduty

A, B, C = "Q0AAAAAAAAAAAA", "Q0BBBBBBBBBBBB", "Q0CCCCCCCCCCCC"
LATE_REPLY = "filed OPS-1182 to alert on pool saturation"


def test_a_runs_notes_are_taken_back_unless_a_person_or_a_later_run_changed_them(world):
    roots = [world.incident(incident_id) for incident_id in (A, B, C)]
    world.pagerduty.add_note(A, "A person's remark.")
    run_id = world.invoke("run").report["run_id"]
    world.pagerduty.notes[B][0]["content"] += " Checked."
    world.slack.reply(roots[2], LATE_REPLY)
    world.invoke("run")

    out = world.afternote("retract", "--run", run_id, "--yes", SLACK_BOT_TOKEN=None, AWS_REGION=None).out
    assert "1 note taken back" in out
    assert world.pagerduty.texts(A) == ["A person's remark."]
    assert [len(world.pagerduty.texts(incident_id)) for incident_id in (B, C)] == [1, 1]
    told = {(e["incident_id"], e["result"], e["reason"]) for e in world.events() if e["action"] == "retract"}
    assert told == {(A, "done", None), (B, "refused", "note_edited"), (C, "refused", "superseded")}


def test_nothing_writes_a_retracted_note_again(world):
    root = world.incident(A)
    (world.folder / "plan.json").write_text(json.dumps(world.invoke("run", "--dry-run").report))
    world.invoke("run")
    world.invoke("retract", "--incident", f"https://acme.pagerduty.com/incidents/{A}", "--yes")

    assert world.invoke("apply", "plan.json", "--yes").reasons == {A: "note_retracted"}
    world.slack.reply(root, LATE_REPLY)
    for command in (["run"], ["run", "--force"], ["backfill", "--since", "2020-01-01"]):
        assert world.invoke(*command).reasons == {A: "note_retracted"}
    assert "0 notes taken back" in world.invoke("retract", "--incident", A, "--yes").out
    assert world.pagerduty.texts(A) == []


def test_the_next_run_finishes_a_retraction_that_was_cut_short(world):
    world.incident(A)
    world.invoke("run")
    world.pagerduty.fail(pagerduty.calls("DELETE"), pagerduty.error(400, 2001, "Invalid Input Provided"))
    world.invoke("retract", "--incident", A, "--yes", status=1)
    world.pagerduty.heal()

    world.invoke("run", "--dry-run")
    assert len(world.pagerduty.texts(A)) == 1
    assert world.invoke("run").reasons == {A: "note_retracted"}
    assert world.pagerduty.texts(A) == []


def test_it_shows_what_it_would_take_back_and_asks(world):
    world.incident(A)
    world.invoke("run")
    assert "pgbouncer pool" in world.invoke("retract", "--incident", A, typed="n\n").out
    assert world.invoke("run").reasons == {A: "up_to_date"}
    world.invoke("retract", "--incident", A, typed="y\n")
    assert world.pagerduty.texts(A) == []


def test_an_edit_made_while_it_asks_stands(world):
    world.incident(A)
    world.invoke("run")
    [note], listings = world.pagerduty.notes[A], []

    def edit_before_the_last_listing():
        listings.append(None)
        note["content"] += " Checked." * (len(listings) == 3)

    world.pagerduty.fail(pagerduty.calls("GET", "notes"), then=edit_before_the_last_listing)
    assert "A person edited" in world.invoke("retract", "--incident", A, "--yes").out
    assert world.pagerduty.notes[A] == [note]


def test_a_target_that_does_not_exist_is_an_error(world):
    world.invoke("run")
    assert "no note written by the run" in world.invoke("retract", "--run", "typo", "--yes", status=2).err
    assert "has no incident" in world.invoke("retract", "--incident", A, "--yes", status=2).err
    assert "either --run ID or --incident ID" in world.invoke("retract", status=2).err


def test_of_several_notes_of_ours_the_edited_ones_stay_or_else_the_oldest(world):
    for incident_id in (A, B):
        world.incident(incident_id)
    world.invoke("run")
    oldest = world.pagerduty.notes[A][0]
    for incident_id in (A, A, B):
        newest = world.pagerduty.add_note(incident_id, world.pagerduty.texts(incident_id)[0])
    newest["content"] += " Checked."

    world.invoke("run", "--dry-run")
    assert len(world.pagerduty.writes) == 2
    assert world.invoke("run").reasons == {A: "up_to_date", B: "note_edited"}
    assert world.pagerduty.notes == {A: [oldest], B: [newest]}


def test_it_starts_no_ledger_of_its_own(world):
    world.incident(A)
    world.invoke("run")
    assert "no ledger" in world.invoke("retract", "--incident", A, "--yes", "--state", "typo.sqlite", status=2).err
    assert len(world.pagerduty.texts(A)) == 1
