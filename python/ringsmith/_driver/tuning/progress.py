"""Tells the user how tuning goes, in lines that suit a log as well as a terminal."""

import json
from collections import Counter
from contextlib import suppress
from typing import TextIO

from ringsmith._driver.tuning.clock import Clock
from ringsmith._driver.tuning.search import Candidate, Search

_QUIET_SECONDS = 5


class Progress:
    def __init__(self, clock: Clock, stream: TextIO | None) -> None:
        self._clock, self._stream = clock, stream
        self._last_line = 0.0
        self._counts = "1 timed"

    def say(self, text: str) -> None:
        self._last_line = self._clock.elapsed
        if self._stream:
            when = f"[{self._last_line:4.1f} of {self._clock.budget:g} s]"
            with suppress(OSError):  # Ctrl-C also ends a pipe's reader, and must not lose the run.
                print(when, text, file=self._stream, flush=True)

    def update(self, search: Search, *, improved: bool) -> None:
        counts = Counter(candidate.outcome for candidate in search.candidates if candidate.outcome)
        self._counts = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
        best = search.ranking()[0]
        if improved:
            self.say(f"{self._counts}; {best.us:.1f} us with {json.dumps(best.schedule)}")
        elif self._clock.elapsed > self._last_line + _QUIET_SECONDS:
            self.say(f"{self._counts}; still {best.us:.1f} us")

    def finish(self, default: Candidate, best: Candidate) -> None:
        how = f"{'interrupted' if self._clock.interrupted else 'done'} with {self._counts}"
        if best is default:
            self.say(f"{how}: nothing clearly beats the default's {default.us:.1f} us")
        else:
            gain = f"{best.us:.1f} us, down from {default.us:.1f}"
            self.say(f"{how}: {gain}, with {json.dumps(best.schedule)}")
