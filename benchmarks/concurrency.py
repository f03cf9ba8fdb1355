"""Times the installed command on 50 threads, against fakes with latency and Slack's rate limit.

.venv/bin/python -m benchmarks.concurrency
"""

import resource
import statistics
import tempfile
import time
from pathlib import Path

from tests.fakes.world import World

THREADS, RUNS = 50, 3


def measure(folder):
    world = World(folder)
    world.use_langfuse()
    world.bedrock.latency = 2.0
    world.slack.latency = world.pagerduty.latency = world.langfuse.latency = 0.1
    world.slack.per_minute = 50
    for number in range(THREADS):
        world.incident(f"Q0BENCH{number:07d}")
    start = time.perf_counter()
    run = world.afternote("run")
    seconds = time.perf_counter() - start
    world.close()
    assert run.report["totals"]["outcomes"] == {"written": THREADS}
    print(f"{seconds:.1f} s, {world.slack.throttled} calls throttled")
    return seconds


def main():
    times = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            times.append(measure(Path(folder)))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    print(f"{THREADS} threads, start to exit: median {statistics.median(times):.1f} s, peak {peak} MB")


if __name__ == "__main__":
    main()
