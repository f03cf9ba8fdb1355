"""Untangles the incident from the other talk in a channel.

A few messages are plainly about it, and a few plainly not. The rest take after the company they keep:
their speaker, their neighbours, and the messages with which they share a word.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_ROUNDS = 4
_DOUBT = 0.3
_SPEAKER = 2.5
_WORD = 1.5
_NEIGHBOURS = {-1: 0.3, 1: 0.3}
_SAME_SPEAKER = 2
_TYPICAL = 0.8


@dataclass(frozen=True)
class Message:
    speaker: str
    words: Mapping[str, float]
    signs_for: float
    signs_against: float


def relevance(messages: Sequence[Message]) -> list[float]:
    """From 0 to 1, where 1 is as relevant as the thread's more relevant messages."""
    ties = [
        {f"@{message.speaker}": _SPEAKER, **{word: _WORD * weight for word, weight in message.words.items()}}
        for message in messages
    ]
    values = [message.signs_for / (message.signs_for + message.signs_against + _DOUBT) for message in messages]
    for _ in range(_ROUNDS):
        totals: dict[str, float] = defaultdict(float)
        counts: dict[str, int] = defaultdict(int)
        for value, tied in zip(values, ties, strict=True):
            for tie in tied:
                totals[tie] += value
                counts[tie] += 1
        values = [
            _mean(
                [
                    (1, message.signs_for),
                    (0, message.signs_against + _DOUBT),
                    *_neighbours(place, messages, values),
                    *(
                        ((totals[tie] - values[place]) / (counts[tie] - 1), weight)
                        for tie, weight in ties[place].items()
                        if counts[tie] > 1
                    ),
                ]
            )
            for place, message in enumerate(messages)
        ]
    typical = sorted(values)[int(len(values) * _TYPICAL)] if values else 0
    return [min(1, value / typical) if typical else 1 for value in values]


def _neighbours(place: int, messages: Sequence[Message], values: Sequence[float]) -> list[tuple[float, float]]:
    return [
        (values[other], weight * (_SAME_SPEAKER if messages[other].speaker == messages[place].speaker else 1))
        for step, weight in _NEIGHBOURS.items()
        if 0 <= (other := place + step) < len(messages)
    ]


def _mean(weighted: Sequence[tuple[float, float]]) -> float:
    return sum(value * weight for value, weight in weighted) / sum(weight for _, weight in weighted)
