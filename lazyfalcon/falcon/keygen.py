"""Keygen and NTRUGen (Falcon v1.2, Algorithms 4 and 5), key for key as the reference C."""

from collections.abc import Callable

import numpy as np

from lazyfalcon.arrays import Complexes, Ints
from lazyfalcon.errors import InvalidInput
from lazyfalcon.falcon.compat import solver
from lazyfalcon.falcon.ntrusolve import Pair, ntru_solve
from lazyfalcon.falcon.params import BIG_FG_BITS, parameters
from lazyfalcon.falcon.tree import Tree, ff_ldl, normalise
from lazyfalcon.gaussian.keygen import sample_polynomial
from lazyfalcon.randomness import RandomSource
from lazyfalcon.ring import divide_mod, fft, ntt, ordered, q
from lazyfalcon.ring.bigint import Poly, bits

_PATIENCE = 10_000  # candidates; a random stream needs more with probability below 2⁻²⁰⁰


def keygen(n: int, rng: RandomSource) -> tuple[Complexes, Tree, Ints, tuple[Ints, ...]]:
    """Algorithm 4: sk = (B̂, T) and pk = h, then the polynomials that a key file holds."""
    f, g, F, G = ntru_gen(n, rng)  # line 1
    B = basis_fft(f, g, F, G)  # 2 and 3
    T = falcon_tree(gram(B))  # 4 to 7
    h = divide_mod(g, f)  # 9
    return B, T, h, (f, g, F, G)


def basis_fft(f: Ints, g: Ints, F: Ints, G: Ints) -> Complexes:
    """Algorithm 4, lines 2 and 3: B̂ = FFT([[g, −f], [G, −F]])."""
    return ordered.fft(np.array([[g, -f], [G, -F]]))


def gram(B: Complexes) -> Complexes:
    """Algorithm 4, line 4: the entries G₀₀, G₀₁ and G₁₁ of B̂·B̂*."""
    G00, G11 = ordered.squared_modulus(B[:, 0]) + ordered.squared_modulus(B[:, 1])
    G01 = ordered.mul(B[0, 0], B[1, 0].conj()) + ordered.mul(B[0, 1], B[1, 1].conj())
    return np.array([G00, G01, G11])


def falcon_tree(G: Complexes) -> Tree:
    """Algorithm 4, lines 5 to 7."""
    T: Tree = normalise(ff_ldl(*G.tolist()), parameters(2 * G.shape[-1]).inv_sigma)
    return T


def solve(f: Poly, g: Poly) -> Pair | None:
    """Algorithm 5, line 12. The reference's solver finds ⊥ for some pairs that have a solution."""
    FG = ntru_solve(f, g)
    return FG and solver.solve(f, g, known=FG)


def ntru_gen(
    n: int, rng: RandomSource, solve: Callable[[Poly, Poly], Pair | None] = solve
) -> tuple[Ints, Ints, Ints, Ints]:
    """Algorithm 5. Like the reference, it also restarts if the key would not fit its encoding."""
    for _ in range(_PATIENCE):
        f, g = sample_polynomial(n, rng), sample_polynomial(n, rng)  # lines 1 to 6
        if squared_gamma(f, g) > 1.17**2 * q:  # 9 and 10, first because nine in ten fail here
            continue
        if not ntt(f).all():  # 7
            continue
        FG = solve(f.tolist(), g.tolist())  # 12
        if FG is None:  # 13
            continue
        fg_fit = bits([*f.tolist(), *g.tolist()]) < parameters(n).fg_bits
        if fg_fit and bits(FG[0] + FG[1]) < BIG_FG_BITS:
            return f, g, np.array(FG[0]), np.array(FG[1])
    raise InvalidInput("the random source is not random: none of its candidates is a key")


def squared_gamma(f: Ints, g: Ints) -> float:
    """Algorithm 5, line 9, squared. By Eq. 3.8, a squared norm is a mean over the roots."""
    A = ordered.squared_modulus(fft([f, g])).sum(axis=0)  # f·f* + g·g*
    return float(max(A.sum(), (q * q / A).sum()) / len(A))
