import math
from types import SimpleNamespace

import numpy as np
import pytest

from lazyfalcon import InvalidInput, InvalidKey, falcon, fewtimes, renyi, ring
from lazyfalcon.falcon.fast.preimages import HybridSolver
from lazyfalcon.fewtimes.figure7 import samp_pre
from lazyfalcon.fewtimes.params import mean_square_preimage
from lazyfalcon.ring import ordered, q
from lazyfalcon.tokens.loop import BATCH

METHODS = list(fewtimes.PREIMAGES)


def targets(count, n, seed=0):
    return np.random.default_rng(seed).integers(0, q, (count, n))


def coordinates(name, key, c):
    return np.array([samp_pre(row, key, name)[1] for row in c])


def rotations(a):
    """The integer matrix whose row i is Xⁱ·a."""
    n = len(a)
    return np.array([np.concatenate((-a[n - i :], a[: n - i])) for i in range(n)])


def basis_of(key):
    return np.block([[rotations(p) for p in row] for row in ((key.g, -key.f), (key.G, -key.F))])


@pytest.mark.parametrize("n", [2**k for k in range(1, 11)])
@pytest.mark.parametrize("name", METHODS)
def test_preimages_are_exact_on_every_path(key_of, name, n):
    key, c = key_of(n), targets(BATCH + 2 if n < 512 else 4, n)
    c[0], c[1] = 0, q - 1
    method = fewtimes.preimage_method(name, key)
    x, z = method(c), coordinates(name, key, c)
    assert x.dtype == np.int64 and x.shape == z.shape == (len(c), 2, n)
    lattice_points = (z.reshape(len(c), -1) @ basis_of(key).astype(float)).reshape(x.shape)
    assert (x + lattice_points == np.stack((c, 0 * c), axis=1)).all()
    assert (method(c[3]) == x[3]).all()
    assert (method(c - 10**12 * q) == x).all() and (method(c.astype(np.uint16)) == x).all()
    assert (method.solver.solve(c + q) == x).all()
    norms = (x**2).sum(axis=(1, 2))
    assert (method.squared_norms(c) == norms).all()
    assert (method.solver.squared_norms_of_residues(ring.multiply_mod(c, key.f)) == norms).all()


@pytest.mark.parametrize("n", [2, 16, 512, 1024])
@pytest.mark.parametrize("count", [127, 128, 385])
@pytest.mark.parametrize("name", METHODS)
def test_hashed_targets_get_the_same_preimages(key_of, name, count, n):
    c = (targets(count, n) + targets(count, n, 1)).astype(np.int16)
    solver = fewtimes.preimage_method(name, key_of(n)).solver
    assert np.array_equal(solver.solve_hashed(c), solver.solve(c))


@pytest.mark.parametrize("name", ["rounding", "hybrid"])
def test_paired_targets_have_room_for_twenty_deviations(key_of, name, monkeypatch):
    key, c = key_of(1024), targets(128, 1024) + targets(128, 1024, 1)
    aligned = np.sign(np.concatenate((key.f[:1], -key.f[:0:-1])))
    c[[0, 1, -1]] = q + np.outer([1, -1, 1], aligned) * (13_000_000 // abs(key.f).sum())
    solver = fewtimes.preimage_method(name, key).solver
    x = solver.solve(c)
    monkeypatch.delattr(HybridSolver, "solve")
    assert np.array_equal(solver.solve_hashed(c), x)


def test_paired_targets_break_ties_as_single_ones(key_of):
    solver, c = fewtimes.preimage_method("hybrid", key_of(2)).solver, targets(200_000, 2)
    assert np.array_equal(solver.solve_hashed(c), solver.solve(c))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("half", [0, 1])
def test_the_longest_coefficients_fit_16_bits(key_of, half, sign):
    """Each error along the long row is as large as it gets, and they all add up in one place."""
    key = key_of(1024)
    long = (key.G, -key.F)[half]
    errors = sign * (q // 2) * np.sign(np.concatenate((long[:1], -long[:0:-1])))
    c = ring.divide_mod(errors, key.f)
    x = fewtimes.preimage_method("rounding", key)(c)
    z = samp_pre(c, key, "rounding")[1]
    assert (x + (z.ravel() @ basis_of(key)).reshape(2, -1) == [c, 0 * c]).all()
    assert abs(x[half, 0]) > 0.45 * abs(long).sum() > 2**12


def test_rounding_refuses_a_basis_that_could_overflow(key_of):
    key = key_of(1024)
    unreduced = SimpleNamespace(n=key.n, f=key.f, g=key.g, F=key.F, G=np.full(key.n, 64))
    with pytest.raises(InvalidKey, match="too long for rounding"):
        fewtimes.PREIMAGES["rounding"].Solver(unreduced)


@pytest.mark.parametrize("n", [2, 32, 512])
def test_rounding_is_integer_rounding(key_of, n):
    key, c = key_of(n), targets(20, n)
    t_times_q = np.stack((-c @ rotations(key.F), c @ rotations(key.f)), axis=1)
    z = coordinates("rounding", key, c)
    assert (z == (2 * t_times_q + q) // (2 * q)).all()


@pytest.mark.parametrize("n", [4, 128])
def test_hybrid_is_block_gram_schmidt(key_of, n):
    key, c = key_of(n), targets(50, n)
    b0, b1 = np.split(basis_of(key).astype(float), 2)
    z1 = np.rint(c @ rotations(key.f) / q)
    rest = np.hstack((c, 0 * c)) - z1 @ b1
    z0 = np.rint(np.linalg.lstsq(b0.T, rest.T)[0].T)
    assert (coordinates("hybrid", key, c) == np.stack((z0, z1), 1)).all()


@pytest.mark.parametrize("n", [2, 8, 64, 128, 512, 1024])
def test_nearest_plane_is_ffsampling_with_rounding(key_of, n):
    key = key_of(n)
    method = fewtimes.preimage_method("nearest-plane", key)
    for c in targets(5, n):
        t = ordered.fft(np.array([-ring.multiply(c, key.F), ring.multiply(c, key.f)]) / q)
        z = falcon.ff_sampling(t, key.tree, lambda centre, leaf: math.floor(centre + 0.5))
        assert (method(c) == falcon.short_vector(c, z, key.basis)).all()
    assert 12 * method.spectrum == pytest.approx(
        np.repeat(key.tree.leaves, 2) ** 2 * falcon.parameters(n).sigma ** 2
    )


@pytest.mark.parametrize(
    ("name", "n"),
    [("hybrid", 2), ("nearest-plane", 2), ("nearest-plane", 8), ("nearest-plane", 512)],
)
def test_exact_halves_always_go_up(key_of, name, n):
    key = key_of(n)
    b0 = np.concatenate((key.g, -key.f))
    c = targets(150_000 if n < 512 else 30_000, n)
    x = fewtimes.preimage_method(name, key)(c).reshape(-1, 2 * n)
    twice_along_b0 = 2 * x @ b0
    assert twice_along_b0.min() == -(b0 @ b0)
    assert twice_along_b0.max() < b0 @ b0
    for tie in np.flatnonzero(twice_along_b0 == -(b0 @ b0)):
        assert (samp_pre(c[tie], key, name)[0].ravel() == x[tie]).all()


@pytest.mark.parametrize("name", METHODS)
def test_mean_squared_length_agrees_with_the_spectrum(key_of, name):
    method = fewtimes.preimage_method(name, key_of(512))
    norms = method.squared_norms(targets(1500, 512))
    error = norms.std() / math.sqrt(len(norms))
    for other in METHODS:
        gap = abs(norms.mean() - fewtimes.spectra(other, [key_of(512)]).sum()) / error
        assert gap < 4 if other == name else gap > 40


@pytest.mark.parametrize("name", METHODS)
def test_covariance_has_the_spectrum(key_of, name):
    method = fewtimes.preimage_method(name, key_of(8))
    x = method(targets(100_000, 8)).reshape(-1, 16)
    assert np.linalg.eigvalsh(np.cov(x.T)) == pytest.approx(np.sort(method.spectrum), rel=0.03)


def test_the_values_of_key_0(key_0, key_of):
    keys = [key_0, *(key_of(512, i) for i in range(63))]
    spectra = {name: fewtimes.spectra(name, keys) for name in METHODS}
    lengths = [math.sqrt(spectra[name][0].sum()) for name in METHODS]
    assert lengths == pytest.approx([5346.41, 1187.86, 1031.15], abs=0.005)
    assert renyi.parallelepiped_divergence(spectra["hybrid"][0], 300, 4) == pytest.approx(
        0.64525, abs=5e-6
    )
    for name, of_keys in spectra.items():
        typical = mean_square_preimage(name)
        assert of_keys.sum(axis=1).mean() == pytest.approx(typical, rel=0.02)
        assert fewtimes.preimage_method(name, keys[5]).spectrum == pytest.approx(of_keys[5])


@pytest.mark.parametrize("bad", [[1, 2, 3], [0.5] * 4, [[1] * 4, [1]], [2**70] * 4, None, "abcd"])
def test_bad_targets(key_of, bad):
    with pytest.raises(InvalidInput, match="4 integers"):
        fewtimes.preimage_method("hybrid", key_of(4))(bad)


def test_bad_methods_and_keys(key_of):
    with pytest.raises(InvalidInput, match="nearest-plane"):
        fewtimes.preimage_method("babai", key_of(4))
    with pytest.raises(InvalidInput, match="PrivateKey"):
        fewtimes.preimage_method("hybrid", key_of(4).public_key())
    for keys in (None, [], [key_of(4), key_of(8)]):
        with pytest.raises(InvalidInput, match="one degree"):
            fewtimes.spectra("hybrid", keys)
