"""Figures of σ against Q. Each sets the supported bound and the paper's formula side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from lazyfalcon import checks, tradeoff
from lazyfalcon.errors import InvalidInput
from lazyfalcon.report import tradeoff_words as words
from lazyfalcon.report.figures import COLOUR_MAP, COLOURS, SMALL, WIDTH, Figure

__all__ = ["bits_curves", "bits_map", "leaks", "sizes"]

SIGMA_LABEL, Q_LABEL = "noise standard deviation σ", "signatures per key Q"
BITS_LABEL = "bits of security"
GRID = range(10, 348, 2), range(1, 257)  # σ and Q, fine enough for smooth contours
_DASHES = "-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3))


def bits_map(grid: tradeoff.Sweep) -> Figure:
    """Bits over σ and Q, with contours."""
    checks.instance("grid", grid, tradeoff.Sweep)
    sigma, counts, panels = _sorted(grid)
    if sigma.size < 2 or counts.size < 2:
        raise InvalidInput("a map needs at least two values of sigma and two of Q")
    figure, axes = _side_by_side(grid)
    # The paper's formula ignores key recovery, and may run off the scale.
    highest = max(np.nan_to_num(bits).max() for bits in panels)
    top = np.clip(highest, 1, grid.key_recovery_bits.item(0))
    levels = MaxNLocator(18, steps=[1, 2, 5, 10]).tick_values(0, top)
    extend: Any = "max" if highest > levels[-1] else "neither"
    for ax, bits in zip(axes, panels, strict=True):
        known = np.ma.masked_invalid(bits.T)
        filled = ax.contourf(sigma, counts, known, levels, cmap=COLOUR_MAP, extend=extend)
        drawn = levels[(levels > np.nan_to_num(bits).min()) & (levels < np.nan_to_num(bits).max())]
        _q_axis(ax.yaxis, ax.set_yscale, counts)
        if drawn.size:
            shades = ["white" if level < 0.55 * levels[-1] else "black" for level in drawn]
            lines = ax.contour(sigma, counts, known, drawn, colors=shades, linewidths=0.5)
            if places := _label_places(ax, lines):
                ax.clabel(lines, manual=places, fontsize=SMALL, inline_spacing=2)
        ax.set(xlabel=SIGMA_LABEL, facecolor="0.85")
        _if_empty(ax, bits, "white" if np.isfinite(bits).any() else "black")
    mark_smoothing(axes[0], grid, label=False)  # a label would hide contours
    if axes[0].lines:
        figure.add_note(f"{figure.take_note()} That assumption on SIS ends at the dashed line.")
    axes[0].set_ylabel(Q_LABEL)
    figure.colorbar(filled, ax=axes, label=BITS_LABEL)
    return figure


def bits_curves(grid: tradeoff.Sweep) -> Figure:
    """Bits against σ, for up to seven Q spread evenly over the grid's logarithmic range."""
    checks.instance("grid", grid, tradeoff.Sweep)
    sigma, counts, panels = _sorted(grid)
    if sigma.size < 2:
        raise InvalidInput("curves need at least two values of sigma")
    shown = np.arange(counts.size)
    if counts.size > len(COLOURS):
        wanted = np.geomspace(max(counts[0], 1), counts[-1], len(COLOURS))
        if counts[-1] >= 32 * counts[0]:
            wanted = 2 ** np.round(np.log2(wanted))
        shown = np.unique(np.abs(counts[:, None] - wanted).argmin(axis=0))
    figure, axes = _side_by_side(grid)
    for ax, bits in zip(axes, panels, strict=True):
        for j, colour, dashes in zip(shown, COLOURS, _DASHES, strict=False):
            ax.plot(
                sigma, bits[:, j], color=colour, linestyle=dashes, label=f"Q = {counts[j]:,.0f}"
            )
        ax.set_xlabel(SIGMA_LABEL)
        ax.grid(alpha=0.3)
        _if_empty(ax, bits)
    mark_smoothing(axes[0], grid)
    axes[0].set(ylabel=BITS_LABEL, ylim=(0, None))
    _legend(figure, axes[0])
    return figure


def sizes(grid: tradeoff.Sweep, bits: Sequence[float] | float = (100, 120, 128)) -> Figure:
    """The fewest bytes on the grid that reach each target, against Q.

    Marked lines are what `shortest_signature` offers, and dotted ones what `smooth=False` adds.
    """
    checks.instance("grid", grid, tradeoff.Sweep)
    targets = np.atleast_1d(bits).tolist()
    if not 1 <= len(targets) <= len(COLOURS):
        raise InvalidInput(f"the figure of sizes takes 1 to {len(COLOURS)} targets")
    counts, columns = np.unique(grid.signatures.astype(np.float64), return_index=True)
    lines = np.array([grid.shortest(target) for target in targets])[..., columns]
    narrow = np.array([grid.shortest(target, smooth=False)[0] for target in targets])[..., columns]
    (figure, axes), spacing = _side_by_side(grid), 0.04 if counts.size > 16 else 1
    for ax, panel in zip(axes, lines.swapaxes(0, 1), strict=True):
        for target, size, colour, marker in zip(targets, panel, COLOURS, "os^Dv<>", strict=False):
            marks = {"marker": marker, "markersize": 3.5, "markevery": spacing}
            ax.plot(counts, size, color=colour, label=f"{target:g} bits", **marks)
        _q_axis(ax.xaxis, ax.set_xscale, counts)
        ax.set(xlabel=Q_LABEL, xlim=(counts[0] / 1.2, max(counts[-1], 1) * 1.1))
        ax.grid(alpha=0.3)
    if not np.array_equal(narrow, lines[:, 0], equal_nan=True):
        for size, colour in zip(narrow, COLOURS, strict=False):
            axes[0].plot(counts, size, ".:", color=colour, markersize=1.5, zorder=1)
        axes[0].plot([], [], ":", color="0.3", label="assuming inhomogeneous SIS")
    for ax, panel in zip(axes, (narrow, lines[:, 1]), strict=True):
        if np.isnan(panel).all():
            _say(ax, "no σ of the grid\nreaches a target")
    axes[0].set_ylabel("shortest signature (bytes)")
    _legend(figure, axes[0])
    return figure


def leaks(rows: Sequence[Sequence[tradeoff.Leak]]) -> Figure:
    """A panel for each `Leak`: its signatures, and the secret cell as an outline."""
    if not rows or len({len(row) for row in rows}) != 1 or not 1 <= len(rows) * len(rows[0]) <= 64:
        raise InvalidInput("the figure takes rows of equal length, with 1 to 64 panels in all")
    side = min(max(5.9 / len(rows[0]), 1.45), 2.1)
    figure = Figure(side * len(rows[0]) + 0.5, (side + 0.3) * len(rows) + 0.4)
    for row, axes in zip(
        rows, figure.subplots(len(rows), len(rows[0]), squeeze=False), strict=True
    ):
        for leak, ax in zip(row, axes, strict=True):
            size = float(np.clip(600 / leak.signatures, 0.6, 8))
            ax.scatter(*leak.points.T, size, COLOURS[0], linewidths=0, rasterized=True)
            ax.plot(*leak.outline.T, color=COLOURS[1], linewidth=1)
            reach = 1.05 * np.abs(leak.outline).max() + 3 * leak.sigma
            ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
            ax.tick_params(labelsize=SMALL)
            about = f"σ = {leak.sigma:g}\n{leak.signatures:,} signatures"
            ax.set_title(f"{about}\nKL floor {leak.kl_floor:.2g} bits", fontsize=SMALL)
        axes[0].set_ylabel(row[0].preimage)
    figure.add_note(
        f"Signatures projected on a plane (n = {rows[0][0].n}). Outline: the secret cell."
    )
    return figure


def supported_label(grid: tradeoff.Sweep) -> str:
    """The name of the supported bound, with the keys that it covers."""
    return f"Supported bound ({' or '.join(words.covered(grid.columns))})"


def mark_smoothing(ax: Axes, grid: tradeoff.Sweep, *, label: bool = True) -> None:
    """A line at the first σ of the grid from which no figure rests on inhomogeneous SIS."""
    narrow = grid.sigma[grid.below_smoothing.any(axis=1)]
    if narrow.size and (wide := grid.sigma[grid.sigma > narrow.max()]).size:
        ax.axvline(wide.min(), color="black", linestyle="--", linewidth=0.8)
        if not label:
            return
        ax.annotate(
            "← assumes\ninhomogeneous\nSIS",
            (wide.min(), 1),
            xycoords=ax.get_xaxis_transform(),
            xytext=(-4, -5),
            textcoords="offset points",
            ha="right",
            va="top",
            fontsize=SMALL,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5},
        ).set_in_layout(False)


def _side_by_side(grid: tradeoff.Sweep) -> tuple[Figure, Any]:
    figure = Figure(WIDTH, 4.0)
    axes = figure.subplots(1, 2, sharex=True, sharey=True)
    for ax, title in zip(axes, (supported_label(grid), words.PAPERS), strict=True):
        ax.set_title(title.replace(" (", "\n("), fontsize=9.5)
    figure.add_note(words.caption(grid.columns, words.grid_title(grid)))
    return figure, axes


def _legend(figure: Figure, ax: Axes) -> None:
    entries = ax.get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=4, frameon=False, fontsize=SMALL)


def _sorted(grid: tradeoff.Sweep) -> tuple[Any, Any, list[Any]]:
    sigma, rows = np.unique(grid.sigma, return_index=True)
    counts, columns = np.unique(grid.signatures.astype(np.float64), return_index=True)
    return sigma, counts, [bits[np.ix_(rows, columns)] for bits in (grid.bits, grid.paper_bits)]


def _q_axis(axis: Any, set_scale: Any, counts: Any) -> None:
    if counts[0] > 0 and counts[-1] >= 8 * counts[0]:
        set_scale("log", base=2)
        axis.set_minor_formatter(NullFormatter())
        if counts[-1] < 10**5:
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    else:
        axis.set_major_locator(MaxNLocator(integer=True))


def _label_places(ax: Axes, lines: Any) -> list[tuple[float, float]]:
    """On each contour, from the highest down, a point that is clear of the frame and of others."""
    to_unit = ax.transData + ax.transAxes.inverted()
    taken, places = np.full((1, 2), np.inf), []
    for segments in reversed(lines.allsegs):
        points = np.concatenate([np.empty((0, 2)), *segments])
        unit = to_unit.transform(points)
        off_centre = np.abs(unit - 0.5).max(axis=1)
        clear = np.linalg.norm(unit[:, None] - taken, axis=-1).min(axis=1) > 0.15
        if (free := np.flatnonzero(clear & (off_centre < 0.45))).size:
            best = free[off_centre[free].argmin()]
            taken = np.vstack((taken, unit[best]))
            places.append(tuple(points[best]))
    return places


def _if_empty(ax: Axes, bits: Any, colour: str = "black") -> None:
    if not (bits > 0).any():
        _say(ax, "0 bits" if np.isfinite(bits).any() else "outside the model", colour)


def _say(ax: Axes, text: str, colour: str = "black") -> None:
    ax.text(0.5, 0.5, text, color=colour, ha="center", va="center", transform=ax.transAxes)
