import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from afternote.errors import SetupError
from afternote.outcome import Halt
from ledger.entry import Entry
from ledger.sqlite import SqliteStore
from ledger.store import ConflictError

LEASE = timedelta(minutes=10)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "ledger.sqlite"


def test_a_write_needs_the_version_that_was_read(path):
    store = SqliteStore(path)
    first = store.put("a/1", "one", None)
    second = store.put("a/1", "two", first)
    for stale in (None, first):
        with pytest.raises(ConflictError):
            store.put("a/1", "three", stale)
    assert SqliteStore(path).get("a/1") == ("two", second)


def test_listing_is_by_prefix_and_in_order(path):
    store = SqliteStore(path)
    for key in ("a/2", "a%", "b/1", "a/1", "a/3"):
        store.put(key, "", None)
    store.delete("a/3")
    assert list(store.keys("a/")) == ["a/1", "a/2"]


def test_of_many_runs_that_start_together_one_gets_the_lease(path):
    def tries(run_id):
        try:
            return bool(Entry(SqliteStore(path), "Q1", str(run_id), LEASE).hold())
        except Halt:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(tries, range(8))) == 1


def test_a_run_that_read_before_another_saved_may_not_write(path):
    store = SqliteStore(path)
    slow, quick = (Entry(store, "Q1", run_id, LEASE) for run_id in ("slow", "quick"))
    quick.hold()
    quick.change(revision="newer")
    quick.close()
    with pytest.raises(Halt):
        slow.hold()
    slow.close()
    assert Entry(store, "Q1", "next", LEASE).record.revision == "newer"


def test_a_file_that_is_not_a_ledger_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE theirs (x)")
    (tmp_path / "notes.txt").write_text("precious " * 100)
    for file in tmp_path.iterdir():
        before = file.read_bytes()
        with pytest.raises(SetupError, match="AFTERNOTE_STATE"):
            SqliteStore(file)
        assert file.read_bytes() == before
