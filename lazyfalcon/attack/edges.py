"""Estimating an edge that has been found, with the error of each of its 2n coordinates.

The filtered signature is y = ρ·w + Gaussian noise, for a uniform w (as in Ducas and Nguyen,
2012). Its score function measures the whole edge. For rounding, the covariance measures all but
the phase in each slot a second time, and the two are weighed by their variances.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lazyfalcon.arrays import Complexes, Floats
from lazyfalcon.attack.moments import Ellipses, unit_slots
from lazyfalcon.fewtimes.preimages import TYPICAL_SQUARED_NORM
from lazyfalcon.ring import q

_STEPS, _REACH = 256, 6  # the table of the score: entries for each unit of y, and its last y
_TIGHT = 0.015  # of the variance in a typical slot: less shrinking is left to `integers`
_SHARPEST = 0.95  # beyond this share, the error of the guess blurs y more than the noise does


class Score:
    """The best contrast for y at the share ρ², and its `information`: Fisher's, less 1."""

    def __init__(self, share: float) -> None:
        from scipy.special import log_ndtr

        self.share = share = min(share, _SHARPEST)
        y = np.linspace(-_REACH, _REACH, 2 * _REACH * _STEPS + 1)
        near, far = (
            log_ndtr((side * math.sqrt(3 * share) - abs(y)) / math.sqrt(1 - share))
            for side in (1, -1)
        )
        log_density = near + np.log(-np.expm1(far - near))
        density = np.exp(log_density) / np.exp(log_density).sum()
        score = -np.gradient(log_density, y)
        self.information = float(density @ (score - y) ** 2)
        self._table = ((1 + self.information) * y - score).astype(np.float32)  # mean slope 0

    def __call__(self, y: NDArray[np.float32]) -> NDArray[np.float32]:
        y *= _STEPS
        y += _REACH * _STEPS + 0.5
        return self._table.take(y.astype(np.intp), mode="clip")

    def variances(self, signature_variances: Floats, count: float) -> Floats:
        """Of each complex coordinate of the edge, as so many signatures measure it."""
        return 12 * signature_variances * self.share / (self.information * count)


class Estimate(NamedTuple):
    """An edge, with independent errors along four real directions in each slot."""

    edge: Complexes
    frame: Ellipses  # its axes, and i times them, are the directions
    variances: Floats  # (2, 2, n/2): by axis, then real or imaginary
    scale_error: float = 0  # the relative deviation of a factor that all slots share

    @property
    def error(self) -> float:
        """The expected root mean square error of a coefficient."""
        return math.sqrt(self.variances.mean() / self.edge.shape[-1])


class LongRow(NamedTuple):
    """What the cell's widths say of b1 = (G, −F) in each slot, since b0 is short and unknown."""

    length: Floats  # along the long axis
    length_variance: Floats
    across_variance: Floats

    @classmethod
    def of(cls, squared_widths: Floats) -> "LongRow":
        """Average over D = |b0|², for a Gaussian b0 and b1 = L·b0 + b1⊥ with a reduced L."""
        longer, shorter = squared_widths
        D = np.geomspace(shorter, longer, 129)[1::2]
        squared_L = (longer - D) * (D - shorter) / D**2
        log_weights = np.log(D) - 2 * D / TYPICAL_SQUARED_NORM - 6 * squared_L / len(longer)
        weights = np.exp(log_weights - log_weights.max(axis=0))
        weights /= weights.sum(axis=0)
        turned = (D - shorter) / (longer - shorter)  # the share of b1 that is on the short axis
        lengths = np.sqrt(longer * (1 - turned))
        length = (weights * lengths).sum(axis=0)
        spread = (weights * (lengths - length) ** 2).sum(axis=0)
        return cls(length, spread, shorter * (weights * turned).sum(axis=0))

    def share(self, variances: Floats) -> float:
        """`Ellipses.share` of the row's part along the long axes."""
        return float((self.length**2 / variances[0]).mean() / 12)

    def weigh(self, variances: Floats, count: float, measured: Floats) -> "Weighing":
        """How to join this with the score's estimate, whose own variances are `measured`.

        The covariance is off by η, for b0, and by its sampling error ε. The filter carries k·ε
        into the score's estimate. The difference of the two predicts η − ε.
        """
        longer, shorter = variances
        gap, squared = np.maximum(longer - shorter, longer / math.sqrt(count)), self.length**2
        eta = np.array([self.length_variance, self.across_variance / 2])
        epsilon = np.array([36 * longer**2 / squared, squared * longer * shorter / (2 * gap**2)])
        epsilon, k = epsilon / count, np.array([squared / 6, gap]) / longer
        spread, shared = eta + (k - 1) ** 2 * epsilon + measured / 2, eta - (k - 1) * epsilon
        along, across = eta + epsilon - shared**2 / spread
        left = np.array([[along, measured[0] / 2], [across, across]])
        return Weighing(shared / spread, spread, left)


class Weighing(NamedTuple):
    """On each axis, the weight and the variance of score less covariance; and what is left."""

    weights: Floats
    spread: Floats
    variances: Floats  # as in `Estimate`


def of_rounding(ellipses: Ellipses, moment: Complexes, measured: Floats) -> Estimate:
    """b1, from a multiple of it whose coordinates have the variances `measured`."""
    row = LongRow.of(ellipses.squared_widths)
    weights, spread, variances = row.weigh(ellipses.variances, ellipses.count, measured)
    along, across = ellipses.coordinates(moment)
    trust, phases = row.length / spread[0], np.exp(1j * np.angle(along))
    scale = (trust @ row.length) / (trust @ abs(along))
    length = row.length + weights[0] * (scale * abs(along) - row.length)
    frame = ellipses._replace(axes=ellipses.axes * phases)
    edge = frame.pair(np.array([length, weights[1] * scale * across / phases]))
    return Estimate(edge, frame, variances, (trust @ row.length) ** -0.5)


def of_tight_rounding(ellipses: Ellipses, moment: Complexes, measured: Floats) -> Estimate | None:
    """`of_rounding`, if a tight ‖x‖max has visibly shrunk the long slots; otherwise None.

    Rejection weighs x about as exp(−t·‖x‖²) does. That multiplies a slot's variance by a factor
    1 − t·width², and its moment by the same, so t shows in the ratio of moment to width.
    """
    row, squares = LongRow.of(ellipses.squared_widths), ellipses.squared_widths[0]
    spread = row.weigh(ellipses.variances, ellipses.count, measured).spread[0]
    coordinates = ellipses.coordinates(moment)
    ratios = (abs(coordinates[0]) / row.length) ** 2
    (slope, level), errors = np.polyfit(squares, ratios, 1, w=row.length / spread**0.5, cov=True)
    t = -(slope + 2 * math.sqrt(errors[0, 0])) / level  # on the low side: `integers` adds the rest
    if not _TIGHT / squares.mean() < t < 1 / squares.max():
        return None
    undone = np.array([1 / (1 - t * squares), np.ones_like(squares)])
    variances = (ellipses.variances - ellipses.sigma**2) * undone + ellipses.sigma**2
    moment = ellipses.pair(coordinates * undone)
    return of_rounding(ellipses._replace(variances=variances), moment, measured * undone**2)


def of_hybrid(ellipses: Ellipses, moment: Complexes, measured: Floats) -> Estimate:
    """b0 or b1⊥, from a multiple of it. Either reaches the cell's ellipse in every slot."""
    widths = np.sqrt(ellipses.squared_widths)
    edge = ellipses.pair(unit_slots(ellipses.coordinates(moment) / widths) * widths)
    return Estimate(edge, ellipses, np.stack((measured / 2, measured / 2), axis=1))


def other_edge(edge: Complexes) -> Complexes:
    """The hybrid's b1⊥ from b0, and b0 from b1⊥: they are orthogonal, with the determinant q."""
    other: Complexes = q * np.array([edge[1], -edge[0]]).conj() / (abs(edge) ** 2).sum(axis=0)
    return other
