import pytest

from summarizers.tense import in_the_past


@pytest.mark.parametrize(
    ("order", "deed"),
    [
        ("stop the client, clear out the cache and reboot", "stopped the client, cleared out the cache and rebooted"),
        ("rebuild the table and index", "rebuilt the table and index"),
        ("retry the job, then disable it", "retried the job, then disabled it"),
        ("reset it with `drain and stop`", "reset it with `drain and stop`"),
        ("repool db1", "repooled db1"),
        ("restarted the api", "restarted the api"),
    ],
)
def test_an_order_is_put_in_the_past(order, deed):
    assert in_the_past(order) == deed
