"""Finds the moments at which a stream stops fitting its model."""

from importlib import util
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
import river

from streamtm.compiled.arrays import Floats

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
    waiting: list[float] = []


class Drift:
    """ADWIN raises an alarm at any change, also as a young model improves. It is a drift if the posts that
    follow fit much worse than those before."""

    def __init__(self, fits: Fits) -> None:
        self.fits = fits
        self._alarm_at = 0  # how many steps there were at the alarm
        self._restart(fits.steps)

    def observe(self, fits: Floats) -> list[int]:
        """Take how well each of the next posts fits, from 0 to 1. Return the places of those that show a drift."""
        waited = len(self.fits.waiting)
        fits = np.concatenate([self.fits.waiting, fits])
        whole = len(fits) - len(fits) % _STEP_POSTS
        self.fits.waiting = fits[whole:].tolist()
        steps = np.rint(fits[:whole].reshape(-1, _STEP_POSTS).mean(axis=1) * _SCALE).astype(int).tolist()
        return [count * _STEP_POSTS - waited - 1 for count, step in enumerate(steps, 1) if self._drifts(step)]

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
