"""Babai's nearest plane down one half of Falcon's tree: ffSampling with rounding at the leaves.

A node is a self-adjoint polynomial D, given by its slots. Its children, on the even and the odd
coefficients, are the arithmetic and the harmonic mean of D at opposite roots (Falcon v1.2,
Algorithms 8 and 9). The small nodes are each solved as one block, because a Python call
per leaf would cost far more than the arithmetic.

Polynomials are folded, as in `ring.fourier`, so each leaf is one complex number.
"""

from functools import cache, cached_property

import numpy as np

from lazyfalcon.arrays import Complexes, Floats
from lazyfalcon.ring.fourier import backward, forward
from lazyfalcon.ring.modular import bit_reversal

# Exact halves do occur: the last two centres are multiples of 1/‖(f, g)‖². Adding this, which is
# far above the rounding errors, sends them up on every CPU.
TIE_BREAK = 2.0**-34

_MANY = 24  # targets, from which a block is swept a leaf at a time


def block_size(targets: int) -> int:
    """The quickest number of leaves in a block. The results do not depend on it."""
    return 64 if targets == 1 else 32 if targets < 16 else 16


def children(nodes: Floats) -> Floats:
    """The next level of the tree: (..., k, s) slots become (..., 2k, s/2)."""
    a, b = np.split(nodes, 2, axis=-1)
    means = np.stack(((a + b) / 2, 2 * a * b / (a + b)), axis=-2)
    return means.reshape(*nodes.shape[:-2], -1, a.shape[-1])


def squared_lengths(nodes: Floats) -> Floats:
    """The squared Gram–Schmidt norms below a level of the tree, in order."""
    while nodes.shape[-1] > 1:
        nodes = children(nodes)
    return nodes[..., 0].repeat(2, axis=-1)


@cache
def _transforms(leaves: int) -> tuple[Complexes, Complexes]:
    """`forward` and `backward` as matrices."""
    first, second = (np.eye(leaves, dtype=np.complex128) for _ in range(2))
    return forward(first).T, backward(second).T


class BlockSolver:
    """Finds the integer z for which t − z lies in the Gram–Schmidt box of the Gram matrix D.

    With dithers, each coefficient's own is added to its centre before that is rounded. Inside, a
    target is a column, so that the inner loops are long.
    """

    def __init__(self, gram: Floats, block: int) -> None:
        nodes = gram[None]
        self._nodes: list[tuple[Complexes, ...]] = []  # node i has the children 2i + 1 and 2i + 2
        while (leaves := nodes.shape[-1]) > block:
            a, b = np.split(nodes[..., None], 2, axis=1)
            roots = np.exp(0.5j * np.pi * (1 - 4 * np.arange(leaves // 2)[:, None]) / leaves)
            self._nodes += [(roots, roots.conj() / 2, l10) for l10 in (a - b) / (a + b) * roots]
            nodes = children(nodes)
        order, (self._to_slots, self._to_leaves) = bit_reversal(leaves), _transforms(leaves)
        self._visits: list[int] = order[::-1].tolist()
        grams = self._to_leaves[order] * nodes[:, None, :] @ self._to_slots[:, order]
        root = np.linalg.cholesky(grams, upper=True)
        later = np.triu(root / root.diagonal(axis1=1, axis2=2)[:, :, None], 1)
        later = np.ascontiguousarray(later[:, order[:, None], order])  # the order undoes itself
        self._later, self._to_start = later, (np.eye(leaves) + later) @ self._to_leaves

    @cached_property
    def _steps(self) -> Complexes:
        return np.asarray((np.eye(len(self._visits)) - self._later)[:, self._visits])

    def __call__(self, t: Complexes, dithers: Complexes | None = None) -> Complexes:
        """The slots of z, for the slots of t in each row. The dithers are folded."""
        d = np.full((t.shape[1], 1), TIE_BREAK * (1 + 1j)) if dithers is None else dithers.T
        return self._solve(t.T.copy(), d, 0).T

    def _solve(self, t: Complexes, d: Complexes, node: int) -> Complexes:
        if node >= len(self._nodes):
            return self._solve_block(t, d, node - len(self._nodes))
        roots, half_conj_roots, l10 = self._nodes[node]
        z, half = np.empty_like(t), len(roots)
        t0, t1 = t[:half] + t[half:], t[:half] - t[half:]  # splitfft
        t0 *= 0.5
        t1 *= half_conj_roots
        z1 = self._solve(t1, d[1::2], 2 * node + 2)
        t1 -= z1
        t1 *= l10
        t0 += t1
        z0 = self._solve(t0, d[0::2], 2 * node + 1)
        z1 *= roots  # mergefft
        np.add(z0, z1, out=z[:half])
        np.subtract(z0, z1, out=z[half:])
        return z

    def _solve_block(self, t: Complexes, d: Complexes, block: int) -> Complexes:
        """The one z with z = ⌊t + d + later·(t − z)⌉, where a leaf depends on later ones only."""
        z = start = self._to_start[block].dot(t)
        start += d
        if t.shape[1] >= _MANY:  # each step turns one row of `start` into its row of z
            centre = np.empty(t.shape[1], np.complex128)
            parts, rows = centre.view(np.float64), z.view(np.float64)
            for k, step in zip(self._visits, self._steps[block], strict=True):
                step.dot(z, centre)
                np.rint(parts, rows[k])
        else:  # each pass settles at least one more leaf
            later, before, z = self._later[block], None, _nearest(self._to_leaves.dot(t) + d)
            while (now := z.tobytes()) != before:
                before, z = now, _nearest(start - later.dot(z))
        slots: Complexes = self._to_slots.dot(z)
        return slots


def _nearest(t: Complexes) -> Complexes:
    """Round in place. On a long array, the real `rint` is several times as fast."""
    parts = t.view(np.float64)
    np.rint(parts, parts)
    return t
