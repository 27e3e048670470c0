"""Decides which schedule to try next, from the times of those tried so far."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ringsmith._driver.schedule_files import Schedule
from ringsmith._driver.tuning.moves import Move, Moves
from ringsmith._driver.tuning.space import Description

# A move has won if it takes the time below this share of what it was.
_WIN = 0.985
_WINNERS = 4
# Once the best schedule has no untried step, the search goes on from this many runners-up.
_BEAM = 6


@dataclass(eq=False)
class Candidate:
    schedule: Schedule
    parent: "Candidate | None" = None
    move: Move | None = None
    outcome: Literal["timed", "pruned", "illegal"] | None = None  # None until it is known
    description: Description = field(default_factory=dict)
    bundle: bytes = b""
    compile_seconds: float = 0.0
    us: float = float("inf")


class Search:
    """Starting points, then whole moves, then steps in one kernel. Winners are combined."""

    def __init__(self, default: Candidate, starts: Sequence[Schedule], *, fixed: Schedule) -> None:
        """`fixed` has the entries that the user has decided."""
        self.default = default
        self.candidates = [default]
        self._fixed = fixed
        self._moves = Moves(default.description)
        self._seen = {self._identity(default.schedule)}
        distinct = {self._identity(start | fixed): start | fixed for start in starts}
        self.starts = [Candidate(s) for name, s in distinct.items() if name not in self._seen]

    def ranking(self) -> list[Candidate]:
        """The timed candidates, fastest first."""
        return sorted((c for c in self.candidates if c.outcome == "timed"), key=lambda c: c.us)

    def propose(self) -> Candidate | None:
        """An untried schedule. After None, more may follow once other times are known."""
        for candidate in self._proposals():
            identity = self._identity(candidate.schedule)
            if identity not in self._seen and self._fixed.items() <= candidate.schedule.items():
                self._seen.add(identity)
                self.candidates.append(candidate)
                return candidate
        return None

    def _identity(self, schedule: Schedule) -> str:
        passes = self.default.description["schedule"]["passes"]
        return json.dumps({"passes": passes, **schedule}, sort_keys=True)

    def _proposals(self) -> Iterator[Candidate]:
        yield from self.starts
        ranking = self.ranking()
        best = ranking[0]
        ratios, moves = self._results()
        winners = [moves[name] for name in sorted(ratios, key=ratios.__getitem__)[:_WINNERS]]
        winners = [move for move in winners if ratios[repr(move)] < _WIN]
        if winners:
            combined = best.schedule
            for move in reversed(winners):
                combined = move.apply(combined, best.description) or combined
            yield Candidate(combined)
        yield from _apply(winners, best)
        yield from _apply(list(self._moves.openings()), self.default)
        for base in ranking[: 1 + _BEAM]:
            steps = list(Moves(base.description).steps(base.schedule, base.description))
            # A step that has never been tried comes after those that gained and before the others.
            yield from _apply(sorted(steps, key=lambda move: ratios.get(repr(move), _WIN)), base)

    def _results(self) -> tuple[dict[str, float], dict[str, Move]]:
        """By the name of each move that was tried: its best ratio of times, and the move."""
        ratios: dict[str, float] = {}
        moves: dict[str, Move] = {}
        for candidate in self.candidates:
            if candidate.move and candidate.parent:
                name = repr(candidate.move)
                ratio = candidate.us / candidate.parent.us
                ratios[name], moves[name] = min(ratio, ratios.get(name, ratio)), candidate.move
        return ratios, moves


def _apply(moves: Sequence[Move], base: Candidate) -> Iterator[Candidate]:
    for move in moves:
        if (schedule := move.apply(base.schedule, base.description)) is not None:
            yield Candidate(schedule, base, move)
