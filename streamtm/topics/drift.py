"""Finds the moments at which a stream stops fitting its model."""

from importlib import util
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
import river

from streamtm.compiled.arrays import Floats, Int32s, Int64s, Ragged, grown, of_post
from streamtm.compiled.jit import kernel

_STEP_POSTS = 8  # ADWIN is given the mean fit of so many
_SCALE = 32  # its bound has a fixed term, which would swamp values below 1
_TRIAL_STEPS = 8
_LEAST_FALL = 0.25
_MOST_STEPS, _KEPT_STEPS = 1024, 64


def _load_adwin() -> Any:
    """Only its own file: the rest of river.drift imports scipy.stats, which takes a second."""
    spec = util.spec_from_file_location("river.drift.adwin", Path(river.__file__).parent / "drift" / "adwin.py")
    assert spec and spec.loader
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.ADWIN


ADWIN = _load_adwin()


class Fits(msgspec.Struct):
    """What is stored. ADWIN itself is made again from the steps that it has seen."""

    steps: list[int] = []
    total: float = 0.0  # of the step under way
    posts: int = 0


class Drift:
    """ADWIN raises an alarm at any change, also as a young model improves. It is a drift if the posts that
    follow fit much worse than those before."""

    def __init__(self, fits: Fits) -> None:
        self.fits = fits
        self._alarm_at = 0  # how many steps there were at the alarm
        self._tally = np.zeros(0, np.int32)
        self._restart(fits.steps)

    def observe(self, words: Ragged, uses: Int32s, usual: Floats) -> list[int]:
        """Take posts that the model has just counted in `uses`. Return the places of those that show a drift.

        A post's fit is the part of its words that the model had met before, times how `usual` it is.
        """
        fits, waited = self.fits, self.fits.posts
        self._tally, steps = grown(self._tally, len(uses)), np.empty((waited + len(usual)) // _STEP_POSTS, np.int64)
        _scale_by_known_words(words, uses, self._tally, usual)
        fits.total, fits.posts = _sum_steps(usual, fits.total, waited, steps), (waited + len(usual)) % _STEP_POSTS
        return [count * _STEP_POSTS - waited - 1 for count, step in enumerate(steps.tolist(), 1) if self._drifts(step)]

    def _drifts(self, step: int) -> bool:
        self._add(step)
        steps, alarm = self.fits.steps, self._alarm_at
        if alarm and len(steps) >= alarm + _TRIAL_STEPS:
            fell = fmean(steps[alarm:]) < (1 - _LEAST_FALL) * fmean(steps[:alarm])
            self._restart([] if fell else steps[alarm:])
            return fell
        if not alarm and len(steps) >= _MOST_STEPS:
            self._restart(steps[-_KEPT_STEPS:])
        return False

    def _add(self, step: int) -> None:
        self.fits.steps.append(step)
        if not self._alarm_at:
            self._adwin.update(step)
            if self._adwin.drift_detected:
                self._alarm_at = len(self.fits.steps)

    def _restart(self, steps: list[int]) -> None:
        self._adwin, self._alarm_at, self.fits.steps = ADWIN(clock=2), 0, []
        for step in steps:
            self._add(step)


@kernel
def _scale_by_known_words(words: Ragged, uses: Int32s, tally: Int32s, fits: Floats) -> None:
    """A word is new at its first token if these posts have all of its uses. `tally` is all zero between calls."""
    for word in words.values[words.starts[0] :]:
        tally[word] += 1
    for post in range(len(fits)):
        own, known = of_post(words, post), 0
        for word in own:
            known += uses[word] > tally[word]
            tally[word] = 0
        fits[post] *= known / len(own)


@kernel
def _sum_steps(fits: Floats, total: float, waited: int, steps: Int64s) -> float:
    """Return the total of the step that is left unfinished."""
    for post in range(len(fits)):
        total += fits[post]
        if (waited + post + 1) % _STEP_POSTS == 0:
            steps[(waited + post) // _STEP_POSTS], total = round(total * _SCALE / _STEP_POSTS), 0.0
    return total
