"""A cap that holds while incidents are worked on side by side."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal

from afternote.outcome import Halt, Reason


class Allowance:
    def __init__(self, limit: Decimal | int, when_spent: Reason) -> None:
        self._limit = limit
        self._when_spent = when_spent
        self._spent = self._reserved = Decimal(0)
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, at_most: Decimal | int) -> Iterator[Callable[[Decimal | int], None]]:
        """Gives a function that records what was really spent.

        Near the cap it waits to see what the others use, so that only the last one admitted can pass it.
        """
        with self._changed:
            while at_most and self._spent + self._reserved >= self._limit:
                if not self._reserved:
                    raise Halt(self._when_spent)
                self._changed.wait()
            self._reserved += at_most
        used: list[Decimal | int] = []
        try:
            yield used.append
        finally:
            with self._changed:
                self._reserved -= at_most
                self._spent += sum(used)
                self._changed.notify_all()
