"""Short preimages for batches of targets, by rounding, the hybrid and nearest plane.

Each solver finds the errors w = t − z, in place and in the slots of `ring.fft`, and then x = w·B.
The hybrid and nearest plane also take dithers: for each target, 2 × n real numbers, which are added
to the centres of the coefficients of z0 and z1 before these are rounded.
"""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np

from lazyfalcon import ring
from lazyfalcon.arrays import Complexes, Floats, Ints
from lazyfalcon.errors import InvalidKey
from lazyfalcon.falcon.fast import plane
from lazyfalcon.falcon.keys import PrivateKey
from lazyfalcon.ring import q
from lazyfalcon.ring.fourier import backward, fold, forward

_PAIRED_FROM = 128  # targets; fewer do not repay the set-up

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _unbuffered(method: _Method) -> _Method:
    """NumPy copies rows that are shorter than its buffer, which costs a batch a tenth more."""

    @wraps(method)
    def on_rows(solver: object, rows: Ints, *rest: Any, **named: Any) -> Any:
        if len(rows) < 16:
            return method(solver, rows, *rest, **named)
        with np.errstate():  # which restores the size
            np.setbufsize(128)
            return method(solver, rows, *rest, **named)

    return cast(_Method, on_rows)


def basis_slots(key: PrivateKey) -> Complexes:
    """The rows b0 = (g, −f) and b1 = (G, −F)."""
    return ring.fft(np.array([[key.g, -key.f], [key.G, -key.F]]))


def squared_rows(basis: Complexes) -> Floats:
    """|f|² + |g|² and |F|² + |G|² in each slot."""
    rows: Floats = (basis.real**2 + basis.imag**2).sum(axis=-2)
    return rows


def diagonal(basis: Complexes) -> Floats:
    """D00 and D11 of the Gram matrix's LDL decomposition. Their product is q²."""
    d00 = squared_rows(basis)[..., 0, :]
    return np.stack((d00, q**2 / d00), axis=-2)


def folded(a: Floats) -> Complexes:
    """`fold`, into a new array."""
    return fold(a, np.empty((*a.shape[:-1], a.shape[-1] // 2), np.complex128))


def _subtract_nearest(t: Complexes, scratch: Complexes) -> Complexes:
    np.rint(t.view(np.float64), out=scratch.view(np.float64))
    t -= scratch
    return t


def _integers(z: Complexes, dtype: type[np.signedinteger[Any]]) -> Ints:
    """The nearest integer polynomials to folded ones, which are overwritten."""
    parts = z.view(np.float64)
    np.rint(parts, out=parts)
    return np.concatenate((z.real, z.imag), -1, dtype=dtype, casting="unsafe")


def _paired_products(c: Ints, f_fft: Complexes, out: Complexes) -> None:
    """c·f, exact and folded, for random rows c in (−q, q). `out` has an even number of rows.

    Two rows share each transform, as c + 2²⁵·c′. As ‖f‖ ≤ 130, a coefficient of c·f would have to
    lie 25 deviations out to reach the other row's bits. The FFT's deviation is below 2⁻⁶.
    """
    half = len(out) // 2
    pairs, upper = c[:half].astype(np.float64), c[half:].astype(np.float64)
    upper *= 2.0**25
    pairs[: len(upper)] += upper
    slots = forward(fold(pairs, out[:half]))
    slots *= f_fft / 2.0**25
    lower = _subtract_nearest(backward(slots), out[half:]).view(np.float64)
    lower *= 2.0**25
    np.rint(lower, out=lower)


class HybridSolver:
    """Rounds t1, and then t0 + w1·L10. It takes a few rows in (−2q, 2q), which is not checked."""

    def __init__(self, key: PrivateKey) -> None:
        self._key, self._slots, self.n = key, basis_slots(key), key.n
        b0, b1 = self._slots[:, :, None]  # rows of shape (1, n/2), the quickest for one target
        self._l10: Complexes = (b1 * b0.conj()).sum(axis=0) / squared_rows(self._slots)[0]
        self._to_t = b1[1] / q, -b0[1] / q
        self._packed_rows = [row[0] + row[1] * 2**16 for row in self._rows(b0, b1)]
        self._to_x1 = [row[1] for row in self._rows(b0, b1)]

    def prepare(self) -> None:
        """Make now the tables that signing would wait for."""
        _ = self._w1_to_t0, self._weights

    @_unbuffered
    def solve(self, targets: Ints, dithers: Floats | None = None) -> Ints:
        """The preimages in 16 bits, with (x0, x1) on the last two axes."""
        return self._preimages(self._errors(targets, None if dithers is None else folded(dithers)))

    @_unbuffered
    def solve_hashed(self, targets: Ints) -> Ints:
        """`solve`, in five transforms and not six, for random targets in [0, 2q)."""
        if len(targets) < _PAIRED_FROM:
            return self.solve(targets)
        work = np.empty((3, len(targets) + len(targets) % 2, self.n // 2), np.complex128)
        _paired_products(targets - q, -self._slots[0, 1], work[1])
        w0, _, scratch = work = self._from_products(work[:, : len(targets)])
        if self._near_a_half(_subtract_nearest(backward(w0), scratch).view(np.float64)):
            return self.solve(targets)
        forward(w0)
        return self._preimages(work)

    @_unbuffered
    def second_halves(self, targets: Ints, dithers: Complexes) -> tuple[Ints, Floats]:
        """x1 and ‖x‖², which is all that a signature needs. Here the dithers come folded.

        x1 has 16 bits, so it is right only where ‖x‖² < 2³⁰. Every bound of Falcon is far less.
        """
        work = self._errors(targets, dithers)
        norms, x1, w1 = self._parseval(work), work[0], work[1]
        x1 *= self._to_x1[0]
        w1 *= self._to_x1[1]
        x1 += w1
        return _integers(backward(x1), np.int16), norms

    @_unbuffered
    def squared_norms(self, targets: Ints) -> Ints:
        """‖x‖² for each target, exactly, without computing x."""
        return self._parseval(self._errors(targets)).astype(np.int64)

    @_unbuffered
    def squared_norms_of_residues(self, residues: Ints) -> Ints:
        """‖x‖² for the targets c with c·f = `residues` modulo q, in three transforms, not five."""
        work = np.empty((3, len(residues), self.n // 2), np.complex128)
        fold(residues, work[1])
        t0, _, scratch = self._from_products(work)
        self._reduce(t0, 0, scratch)
        return self._parseval(work).astype(np.int64)

    def _from_products(self, work: Complexes) -> Complexes:
        """The slots of t0 modulo 1 and of w1, from c·f modulo q, folded in the place of w1."""
        t0, t1, scratch = work
        t1.view(np.float64)[...] *= 1 / q
        np.multiply(self._reduce_folded(t1, 1, scratch), self._w1_to_t0, out=t0)
        return work

    def _near_a_half(self, w0: Floats) -> bool:
        """Whether the error of t0 from products, about 2⁻³², could have decided a rounding."""
        return bool(max(w0.max(), -w0.min()) > 0.5 - 2.0**-26)

    def _preimages(self, work: Complexes) -> Ints:
        """x = w·B. Its halves share one inverse transform, as x0 + 2¹⁶·x1."""
        packed, x1 = work[0], work[1]
        packed *= self._packed_rows[0]
        x1 *= self._packed_rows[1]
        packed += x1
        both = _integers(backward(packed), np.int32)
        x = np.empty((len(both), 2, self.n), np.int16)
        x[:, 0] = both
        both += 2**15  # which undoes the borrow of a negative x0
        both >>= 16
        x[:, 1] = both
        return x

    def _rows(self, b0: Complexes, b1: Complexes) -> tuple[Complexes, Complexes]:
        """The rows that w0 and w1 multiply to give x: here b0, and b1 made orthogonal to it."""
        return b0, b1 - self._l10 * b0

    def _reduce(
        self, t: Complexes, row: int, scratch: Complexes, dithers: Complexes | None = None
    ) -> Complexes:
        """The slots of w = t − z, in place of those of t, the coordinate along a row."""
        return self._reduce_folded(backward(t), row, scratch, dithers)

    def _reduce_folded(
        self, t: Complexes, row: int, scratch: Complexes, dithers: Complexes | None = None
    ) -> Complexes:
        """The same, in place of the folded coefficients of t."""
        z = scratch.view(np.float64)
        if dithers is not None:
            np.add(t, dithers[:, row], out=scratch)
        elif row == 1:  # t1 is a multiple of 1/q, so it is never a half
            return forward(_subtract_nearest(t, scratch))
        else:
            np.add(t.view(np.float64), plane.TIE_BREAK, out=z)
        np.rint(z, out=z)
        t -= scratch
        return forward(t)

    def _errors(self, targets: Ints, dithers: Complexes | None = None) -> Complexes:
        """The slots of w0 and w1, and scratch space after them."""
        work = np.empty((3, len(targets), self.n // 2), np.complex128)
        c, w1, scratch = work[0], work[1], work[2]
        np.multiply(forward(fold(targets, c)), self._to_t[1], out=w1)
        self._reduce(w1, 1, scratch, dithers)
        c *= self._to_t[0]
        self._carry(w1, c, scratch)
        self._reduce(c, 0, scratch, dithers)
        return work

    def _carry(self, w1: Complexes, t0: Complexes, scratch: Complexes) -> None:
        t0 += np.multiply(w1, self._l10, out=scratch)

    @cached_property
    def _w1_to_t0(self) -> Complexes:
        return self._k() + self._l10

    def _k(self) -> Complexes:
        """Modulo 1, t0 = w1·k for this integer polynomial: −F/f modulo q."""
        return ring.fft(ring.centre(ring.divide_mod(-self._key.F, self._key.f)))

    @cached_property
    def _weights(self) -> list[Floats]:
        return list((2 / self.n * diagonal(self._slots)).repeat(2, axis=-1))

    def _parseval(self, work: Complexes) -> Floats:
        """‖x‖², from its coordinates along orthogonal rows."""
        parts, (first, second) = work.view(np.float64), self._weights
        norms: Floats = np.square(parts[0], out=parts[2]).dot(first)
        norms += np.square(parts[1], out=parts[2]).dot(second)
        return np.rint(norms, out=norms)


class RoundingSolver(HybridSolver):
    """Rounds t0 and t1 at once."""

    def __init__(self, key: PrivateKey) -> None:
        super().__init__(key)
        # No error passes 1/2, so below this sum x fits 16 bits. Generated keys reach about 26,000.
        if abs(np.array([[key.g, key.f], [key.G, key.F]])).sum(axis=(0, 2)).max() >= 2**16:
            raise InvalidKey("F and G are too long for rounding: reduce them by f and g")

    def _rows(self, b0: Complexes, b1: Complexes) -> tuple[Complexes, Complexes]:
        return b0, b1

    def _reduce_folded(
        self, t: Complexes, row: int, scratch: Complexes, dithers: Complexes | None = None
    ) -> Complexes:
        assert dithers is None  # no dither makes up for rows that are not orthogonal
        return forward(_subtract_nearest(t, scratch))

    def _carry(self, w1: Complexes, t0: Complexes, scratch: Complexes) -> None:
        """t0 is rounded as it is."""

    def _near_a_half(self, w0: Floats) -> bool:
        return False  # t0 is a multiple of 1/q

    @cached_property
    def _w1_to_t0(self) -> Complexes:
        return self._k()

    def _parseval(self, work: Complexes) -> Floats:
        super()._carry(work[1], work[0], work[2])
        return super()._parseval(work)


class PlaneSolver(HybridSolver):
    """The hybrid, with nearest plane in place of each rounding."""

    def __init__(self, key: PrivateKey) -> None:
        super().__init__(key)
        self._by_block: dict[int, list[plane.BlockSolver]] = {}

    def prepare(self) -> None:
        """Only those for a few targets. A larger batch repays the making of its own."""
        self._halves(1)

    def solve_hashed(self, targets: Ints) -> Ints:
        """Here one transform is too little to save."""
        return self.solve(targets)

    def _halves(self, targets: int) -> list[plane.BlockSolver]:
        if targets <= 8 and plane.block_size(1) in self._by_block:
            targets = 1  # new tables would cost more than they save
        if (block := plane.block_size(targets)) not in self._by_block:
            self._by_block[block] = [plane.BlockSolver(D, block) for D in diagonal(self._slots)]
        return self._by_block[block]

    def _reduce(
        self, t: Complexes, row: int, scratch: Complexes, dithers: Complexes | None = None
    ) -> Complexes:
        t -= self._halves(len(t))[row](t, None if dithers is None else dithers[:, row])
        return t

    def _reduce_folded(
        self, t: Complexes, row: int, scratch: Complexes, dithers: Complexes | None = None
    ) -> Complexes:
        return self._reduce(forward(t), row, scratch, dithers)
