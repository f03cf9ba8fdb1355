"""Times the installed command against services that accept a call and never answer.

.venv/bin/python -m benchmarks.hangs
"""

import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.fakes import bedrock, pagerduty
from tests.fakes.s3 import FakeS3
from tests.fakes.world import World

A, B = "Q0AAAAAAAAAAAA", "Q0BBBBBBBBBBBB"


@contextmanager
def traced_world():
    with tempfile.TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        world.use_langfuse()
        for incident_id in (A, B):
            world.incident(incident_id, title=f"alert {incident_id}")
        yield world


def seconds_to_run(*, langfuse_hangs):
    with traced_world() as world:
        world.langfuse.latency = 600 if langfuse_hangs else 0
        start = time.perf_counter()
        assert world.afternote("run").reasons == {A: "created", B: "created"}
        return time.perf_counter() - start


def seconds_after_sigterm(*, ledger_hangs):
    """With a write, a model call and Langfuse all hanging. Also gives whether the run still reported."""
    with traced_world() as world, closing(FakeS3()) as s3:
        world.use_s3(s3.url)
        world.langfuse.latency = 600
        in_flight = threading.Barrier(3, timeout=60)

        def hang():
            in_flight.wait()
            time.sleep(600)

        world.pagerduty.fail(pagerduty.calls("POST", A), times=1, then=hang)
        world.bedrock.fail(bedrock.about(B), times=1, then=hang)
        process = world.start("run", "--report", "report.json")
        in_flight.wait()
        s3.latency = 600 if ledger_hangs else 0
        start = time.perf_counter()
        process.terminate()
        process.communicate()
        return time.perf_counter() - start, (world.folder / "report.json").exists()


def main():
    well, hanging = seconds_to_run(langfuse_hangs=False), seconds_to_run(langfuse_hangs=True)
    print(f"A Langfuse that hangs costs {hanging - well:.1f} s: {hanging:.1f} s against {well:.1f} s")
    for ledger_hangs, what in ((False, "a write, a model call and Langfuse"), (True, "the ledger too")):
        seconds, reported = seconds_after_sigterm(ledger_hangs=ledger_hangs)
        print(f"SIGTERM with {what} hanging: gone in {seconds:.1f} s, {'with' if reported else 'without'} a report")


if __name__ == "__main__":
    main()
