"""The explorer's chart: bits against σ at one Q, with what is unusable marked."""

import io
from functools import cache
from typing import Any, cast

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from lazyfalcon import tradeoff
from lazyfalcon.errors import InvalidInput
from lazyfalcon.report import tradeoff_figures as drawing
from lazyfalcon.report import tradeoff_words as words
from lazyfalcon.report.figures import COLOURS, Figure

LEAST_SIGMA, MOST_SIGMA, MOST_SIGNATURES = 20, 380, 256
_SIGMAS = np.arange(LEAST_SIGMA, MOST_SIGMA + 1)


def can_sign(point: tradeoff.Security) -> bool:
    """Whether a signer would take the set."""
    try:
        if point.rejection_rate > words.NOTABLE:
            point.params.check_feasible()
    except InvalidInput:
        return False
    return True


def figure(point: tradeoff.Security, bound: str | None) -> Figure:
    """The chart for a paper: computed at every whole σ, and with its assumptions under it."""
    grid = tradeoff.sweep(
        _SIGMAS, point.signatures, preimage=point.preimage, n=point.n, squared_bound=bound
    )
    chart = _Chart(grid, bound, height=4.2)
    chart.move(point)
    verdict = "no figure" if point.bits is None else f"{words.bits(point.bits)} supported bits"
    verdict = verdict if can_sign(point) else "cannot sign"
    title = f"σ = {point.sigma:g}, Q = {point.signatures}: {verdict}"
    chart.figure.axes[0].set_title(title, loc="right", fontsize=9, color=COLOURS[0])
    chart.figure.add_note(words.caption(grid.columns, words.grid_title(grid)))
    return chart.figure


class _Chart:
    """The axes for a grid, and the artists in `moving` that follow a point."""

    def __init__(self, grid: tradeoff.Sweep, bound: str | None, height: float) -> None:
        self.figure, self._grid = Figure(height=height), grid
        self._ax = ax = self.figure.subplots()
        self._end_of_signing = cache(self._first_refused)
        top = 1.25 * grid.key_recovery_bits.item(0)  # with room for the smoothing line's label
        ax.set(xlim=(LEAST_SIGMA, MOST_SIGMA), ylim=(-0.02 * top, top))
        ax.set(xlabel=drawing.SIGMA_LABEL, ylabel=drawing.BITS_LABEL)
        ax.grid(alpha=0.3)
        about = "Falcon's bound" if bound else "bound follows σ"
        ax.set_title(f"{words.grid_title(grid)}, {about}", loc="left", fontsize=9)
        drawing.mark_smoothing(ax, grid)
        labels = drawing.supported_label(grid), words.PAPERS
        self._lines = [
            ax.plot([], [], dashes, color=colour, label=label)[0]
            for dashes, colour, label in zip(("-", "--"), COLOURS, labels, strict=False)
        ]
        self._wasteful = wasteful = grid.rejection_rate[:, 0] > words.NOTABLE
        self._shade(np.isnan(grid.bits[:, 0]), "outside the estimator's model", color="0.88")
        self._shade(wasteful, f"over {words.NOTABLE:.0%} of the tokens are burnt", color="#FBE7C6")
        self._refused = ax.axvspan(0, 0, facecolor="white", edgecolor="0.55", hatch="//", lw=0)
        self._refused.set_label("cannot sign" if self._end_of_signing(0) <= MOST_SIGMA else "")
        self._dots = [ax.plot([], [], "o", color=colour)[0] for colour in COLOURS[:2]]
        self._cursor = ax.axvline(0, color="0.4", linewidth=0.6)
        self.figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize=9)
        self.moving = [self._refused, self._cursor, *self._lines, *self._dots]

    def move(self, point: tradeoff.Security) -> None:
        """The lines pass through the point, and end where the sets cannot sign."""
        grid, signs = self._grid, can_sign(point)
        column = int(grid.signatures.searchsorted(point.signatures))
        end = self._end_of_signing(column)
        if not signs:
            end = min(end, point.sigma)
        self._refused.set(x=end, width=MOST_SIGMA, visible=end <= MOST_SIGMA)
        shown = (grid.sigma < end) & (grid.sigma != point.sigma)
        place = grid.sigma[shown].searchsorted(point.sigma)
        for line, dot, name in zip(self._lines, self._dots, ("bits", "paper_bits"), strict=True):
            bits = np.array([getattr(point, name) if signs else None], np.float64)
            line.set_data(
                np.insert(grid.sigma[shown], place, point.sigma),
                np.insert(grid.columns[name][shown, column], place, bits),
            )
            dot.set_data([point.sigma], bits)
        self._cursor.set_xdata([point.sigma] * 2)

    def _first_refused(self, column: int) -> float:
        """More noise only lengthens a signature, so every larger σ is refused too."""
        points = (self._grid.point(row, column) for row in self._wasteful.nonzero()[0].tolist())
        return next((point.sigma for point in points if not can_sign(point)), MOST_SIGMA + 1)

    def _shade(self, rows: Any, label: str, color: str) -> None:
        if rows.any():
            ends = self._grid.sigma[rows][[0, -1]]
            self._ax.axvspan(*ends, color=color, label=label, linewidth=0, zorder=0)


class LiveChart(_Chart):
    """The chart for every Q. The axes are drawn once and kept as pixels, so a move is quick.

    Text is slow to draw, so the point's figures are left to the table under the chart.
    """

    def __init__(self, preimage: str, n: int, bound: str | None) -> None:
        super().__init__(_grid(preimage, n, bound), bound, height=3.2)
        self._canvas = cast(Any, FigureCanvasAgg(self.figure))  # its methods have no types
        for artist in self.moving:
            artist.set_animated(True)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self.figure.bbox)

    def png(self, point: tradeoff.Security) -> bytes:
        """The chart at this point."""
        self.move(point)
        self._canvas.restore_region(self._background)
        for artist in self.moving:
            self._ax.draw_artist(artist)
        image = io.BytesIO()
        pixels = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        pixels.save(image, "png", compress_level=1)
        return image.getvalue()


@cache
def _grid(preimage: str, n: int, bound: str | None) -> tradeoff.Sweep:
    """Every Q at every fourth σ, and on both sides of each step in the bits or change of marks.

    Every Q at every σ would take seconds. Steps lie at the same σ for all Q, so Q = 1 shows them.
    """
    options = {"preimage": preimage, "n": n, "squared_bound": bound}
    few = tradeoff.sweep(_SIGMAS, (1, 16, MOST_SIGNATURES), **options)
    bits, rate = few.bits[:, 0], few.rejection_rate[:, 0]
    marks = np.c_[few.below_smoothing, np.isnan(bits), rate > words.NOTABLE]
    changes = np.diff(marks, axis=0).any(axis=1) | (np.abs(np.diff(bits)) > 1)
    changes |= np.diff(rate) > 0.002  # signing ends on this slope, at a σ that depends on Q
    kept = (_SIGMAS % 4 == 0) | np.r_[changes, True] | np.r_[True, changes]
    return tradeoff.sweep(_SIGMAS[kept], range(1, MOST_SIGNATURES + 1), **options)
