"""The whole fault simulation. CI runs a slice of it.

.venv/bin/python -m benchmarks.simulation [SEEDS]        every kill, and that many mixtures
.venv/bin/python -m benchmarks.simulation --safeguards   the first schedule that fails without each
"""

import sys
from collections import Counter

from tests.simulation.safeguards import SAFEGUARDS, first_failure
from tests.simulation.schedules import SET_PIECES, kills, mixture


def simulate(seeds):
    for piece in SET_PIECES:
        print(f"{piece}: converged in {sum(1 for _ in kills(piece))} schedules, with a kill at each step", flush=True)
    steps, windows, reasons = 0, Counter(), set()
    for scene in map(mixture, range(seeds)):
        steps += scene.tick
        windows.update(scene.judge.windows)
        reasons |= scene.reasons
    print(f"{seeds} mixtures converged, in {steps} steps")
    print(f"Excused windows that were hit: {dict(windows)}\nReasons met: {', '.join(sorted(reasons))}")


def remove_safeguards():
    failures = {}
    for safeguard in SAFEGUARDS:
        failures[safeguard] = first_failure(safeguard, range(2000))
        print(f"Without {safeguard}: {failures[safeguard] or 'NOT NOTICED'}", flush=True)
    sys.exit(not all(failures.values()))


if __name__ == "__main__":
    [argument] = sys.argv[1:] or ["2000"]
    remove_safeguards() if argument == "--safeguards" else simulate(int(argument))
