import copy
import itertools
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from pqcrypto.sign import falcon_padded_512, falcon_padded_1024
from scipy import stats

from lazyfalcon import InvalidInput, InvalidKey, dithered, falcon, ring
from lazyfalcon.dithered import annular, shaping
from lazyfalcon.dithered.signer import Dithered
from lazyfalcon.falcon import formats
from lazyfalcon.falcon.fast.compression import decode_many
from lazyfalcon.falcon.fast.preimages import HybridSolver, PlaneSolver
from lazyfalcon.gaussian import dither
from lazyfalcon.randomness import NistDrbg, Shake256
from lazyfalcon.ring.fourier import unfold
from lazyfalcon.ring.modular import bit_reversal
from lazyfalcon.tokens.loop import Retry

PEERS = {512: falcon_padded_512, 1024: falcon_padded_1024}
both = pytest.mark.parametrize("preimage", dithered.PREIMAGES)


@cache
def key_for(preimage, n):
    return dithered.Params(preimage=preimage, n=n).generate_key(Shake256(b"dithered"))


def basis(key):
    """The 2n rows Xᵏ·(g, −f) and Xᵏ·(G, −F)."""
    shifts, rows = np.eye(key.n, dtype=int), ((key.g, -key.f), (key.G, -key.F))
    return np.block([[ring.multiply(shifts, a) for a in row] for row in rows])


@pytest.mark.parametrize("name", dithered.NAMED)
def test_pqclean_accepts_ten_thousand(name):
    params, rng = dithered.NAMED[name], NistDrbg(bytes(48))  # quicker than SHAKE
    signer = dithered.Signer(key_for(params.preimage, params.n), params.preimage)
    messages = [b"%d" % i for i in range(10_000)]
    signer.presign(300, rng=rng)
    signatures, public = signer.sign_many(messages, rng=rng), signer.public_key().to_bytes()
    verify = PEERS[params.n].verify
    assert all(verify(public, *pair) for pair in zip(messages, signatures, strict=True))
    assert not verify(public, b"another", signatures[0])
    assert {len(s) for s in signatures} == {falcon.parameters(params.n).padded_bytes}
    assert signer.params == params and str(params) == name and signer.tokens_left == 0


@both
@pytest.mark.parametrize("n", [2, 4, 32, 128, 512, 1024])
def test_the_signer_is_the_plain_form_with_a_new_salt_and_token_for_each_attempt(preimage, n):
    key, ours, theirs = key_for(preimage, n), Shake256(b"plain"), Shake256(b"plain")
    signer, count, attempts = dithered.Signer(key, preimage), 40 if n == 2 else 2, 0
    for _ in range(count):
        t = None
        while t is None or t.signature is None:
            salt, token = theirs.read(40), dithered.token(key, preimage, rng=theirs)
            t, attempts = dithered.trace(key, b"m", preimage, salt=salt, w=token.w), attempts + 1
        assert signer.sign(b"m", rng=ours) == t.signature
    assert attempts > count or n > 2
    assert (t.z == np.rint(t.centres + token.y + token.dithers)).all()
    np.testing.assert_allclose((t.t - t.z).ravel() @ basis(key), [*t.s1, *t.s2], atol=1e-6)


@both
def test_a_batch_is_the_plain_form(preimage):
    key, w = key_for(preimage, 128), dither.sample(1.5, (30, 2, 128), Shake256(b"batch"))
    traces = [dithered.trace(key, b"%d" % i, preimage, salt=bytes(40), w=w[i]) for i in range(30)]
    solver = (HybridSolver if preimage == "hybrid" else PlaneSolver)(key)
    s = solver.solve(np.array([t.hashed_point for t in traces]), w)
    assert (s == [[t.s1, t.s2] for t in traces]).all()


@pytest.mark.parametrize("rows", [1, 8, 24])  # nearest plane has a path for each
@pytest.mark.parametrize("name", dithered.NAMED)
def test_the_fast_centres_are_the_plain_ones_to_37_bits(name, rows):
    """Every coefficient is put next to the point at which it would round the other way."""
    preimage, n = dithered.NAMED[name].preimage, dithered.NAMED[name].n
    key = key_for(preimage, n)
    token = dithered.token(key, preimage, rng=Shake256(b"centres"))
    t = dithered.trace(key, b"m", preimage, salt=bytes(40), w=token.w)
    solver = (HybridSolver if preimage == "hybrid" else PlaneSolver)(key)
    for side, margin in itertools.product((1, -1), (2**-37, -(2**-37))):
        w = np.tile(t.z - t.centres + side * (0.5 - margin), (rows, 1, 1))
        s = solver.solve(np.tile(t.hashed_point, (rows, 1)), w)
        assert (s == [t.s1, t.s2]).all() == (margin > 0)


def fit_at_degree_2(preimage):
    """The lesser p-value, by point and by norm, of signatures on one target against ρ_τ."""
    key, constants, rng = key_for(preimage, 2), falcon.parameters(2), Shake256(b"degree 2")
    method, salts = Dithered(key, preimage), [bytes(40)] * 100_000
    c = falcon.hash_to_point(salts[0], b"m", 2)
    tokens = method.presign(len(salts), rng)
    outcomes = method.attempt(salts, np.tile(c, (len(salts), 1)), tokens, rng)
    signatures = [outcome for outcome in outcomes if outcome is not Retry.NEW_TOKEN]
    (s2, valid), count = decode_many(formats.encoding(2, "padded"), signatures), len(signatures)
    assert valid.all() and count > 60_000

    # The coset comes from the public key alone: every s2, with its s1 = c − s2·h.
    box = np.arange(-320, 321)
    points = np.stack(np.meshgrid(box, box, indexing="ij"), -1).reshape(-1, 2)
    s1 = ring.centre(c - ring.multiply(points, key.public_key().h))
    norms = (s1**2 + points**2).sum(axis=1)
    short = norms <= constants.squared_bound
    counts = np.bincount((s2 + 320) @ [len(box), 1], minlength=len(points))[short]
    weights = np.exp(-norms[short] / (2 * constants.sigma**2))
    assert counts.sum() == count and len(counts) > 300
    p = weights / weights.sum()
    deviations = norms[short] - p @ norms[short]
    z = counts @ deviations / np.sqrt(count * p @ deviations**2)  # of the mean squared norm
    return min(stats.chisquare(counts, p * count).pvalue, 2 * stats.norm.sf(abs(z)))


@both
def test_degree_2_is_the_enumerated_lattice_gaussian(preimage):
    assert fit_at_degree_2(preimage) > 1e-3


@both
def test_degree_2_rejects_rounded_gaussians(preimage, monkeypatch):
    monkeypatch.setattr(dither, "sample", lambda r, shape, rng: r * dither.normal(shape, rng))
    assert fit_at_degree_2(preimage) < 1e-6


@both
@pytest.mark.parametrize("n", [2, 16, 128])
def test_a_token_has_exactly_the_shape_that_makes_signatures_spherical(preimage, n):
    key, constants = key_for(preimage, n), falcon.parameters(n)
    B = basis(key).astype(float)
    if preimage == "hybrid":
        B[n:] -= B[n:] @ np.linalg.pinv(B[:n]) @ B[:n]
    else:
        order = np.concatenate((bit_reversal(n), n + bit_reversal(n)))
        Q, R = np.linalg.qr(B[order].T)
        B[order] = (Q * R.diagonal()).T
        np.testing.assert_allclose(dithered.widths(key).ravel()[order][::2] * key.tree.leaves, 1)
    y = unfold(shaping.Shape(key, preimage).y(np.eye(2 * n).reshape(-1, 2, n))).reshape(2 * n, -1)
    covariance = B.T @ (y.T @ y + constants.sigma_min**2 * np.eye(2 * n)) @ B
    np.testing.assert_allclose(covariance / constants.sigma**2, np.eye(2 * n), atol=1e-12)

    # And s is made of the errors of rounding, along those same orthogonal rows.
    t = dithered.trace(key, b"", preimage, salt=bytes(40), w=np.ones((2, n)))
    np.testing.assert_allclose((t.centres - t.z).ravel() @ B, [*t.s1, *t.s2], atol=1e-7)


def test_a_token_reads_its_dithers_and_then_its_normal_variates():
    token, rng = dithered.token(key_for("hybrid", 16), "hybrid", rng=Shake256(b"")), Shake256(b"")
    assert (token.dithers == dither.sample(falcon.parameters(16).sigma_min, (2, 16), rng)).all()
    assert (token.normals == dither.normal((2, 16), rng)).all()
    assert "array" not in repr(token)


@pytest.fixture
def spent(monkeypatch):
    """The tokens of every attempt: a copy of each, and the arrays themselves."""
    copies, arrays, attempt = [], [], Dithered.attempt

    def recording(self, salts, points, tokens, rng):
        copies.extend([token.tobytes() for token in tokens])
        arrays.append(tokens)
        return attempt(self, salts, points, tokens, rng)

    monkeypatch.setattr(Dithered, "attempt", recording)
    return copies, arrays


@both
def test_threads_sign_and_presign_and_each_token_is_spent_once_and_erased(preimage, spent):
    signer, messages = dithered.Signer(key_for(preimage, 8), preimage), [b"m"] * 7

    def work(_):
        signer.presign(5)
        return [*signer.sign_many(messages[1:]), signer.sign(b"m")]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            batches = list(pool.map(work, range(60)))
    finally:
        sys.setswitchinterval(interval)
    copies, arrays = spent
    assert all(signer.public_key().verify_many(messages, batch).all() for batch in batches)
    assert len(set(copies)) == len(copies) >= 420 and all(any(token) for token in copies)
    assert not any(array.any() for array in arrays) and signer.tokens_left == 0


def test_tokens_are_counted_and_limited(monkeypatch):
    signer = dithered.Signer(key_for("nearest-plane", 512))
    signer.presign(3)
    with pytest.raises(InvalidInput, match="a message is bytes"):
        signer.sign("text")
    with pytest.raises(InvalidInput, match="at most 131,072 tokens: it has 3"):
        signer.presign(131_070)
    signer.sign(b"m", rng=Shake256(b""))
    assert signer.tokens_left == 2 and repr(signer) == "<Signer, 2 tokens left>"

    monkeypatch.setattr(dithered.params, "_POOL_TOKENS", 200)
    signer = dithered.Signer(key_for("nearest-plane", 2))
    signer.presign(200)
    with pytest.raises(InvalidInput, match="at most 200"):
        signer._presign(1, Shake256(b""))  # as a thread would that had passed the first check


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_signer_cannot_be_duplicated(duplicate):
    signer = dithered.Signer(key_for("hybrid", 8), "hybrid")
    with pytest.raises(TypeError, match="used twice"):
        duplicate(signer)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("presigns", [0, 2])
def test_a_forked_child_signs_with_tokens_of_its_own(presigns):
    signer = dithered.Signer(key_for("hybrid", 64), "hybrid")
    signer.presign(20)
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            left = signer.tokens_left
            if presigns:
                signer.presign(presigns)
            os.write(
                writer, bytes([left, signer.tokens_left]) + signer.sign(b"m", rng=Shake256(b""))
            )
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        told = pipe.read()
    os.waitpid(child, 0)
    assert list(told[:2]) == [0, presigns] and signer.tokens_left == 20
    signer.public_key().verify(b"m", told[2:])
    assert signer.sign(b"m", rng=Shake256(b"")) != told[2:]  # on the same salt


@pytest.mark.parametrize("n", falcon.params.DEGREES)
def test_annular_keys(n):
    key = key_for("hybrid", n)
    roots = np.exp(1j * np.pi * np.arange(1, 2 * n, 2) / n)
    slots = sum(np.abs(np.polyval(a[::-1], roots)) ** 2 for a in (key.f, key.g)) / 12289
    reached = max(slots.max(), 1 / slots.min()) ** 0.5
    assert annular.quality(key) == pytest.approx(reached) and dithered.is_annular(key)
    assert reached <= (1.17 if n == 1024 else 1.15)
    assert falcon.PrivateKey.from_bytes(key.to_bytes()) == key
    if peer := PEERS.get(n):
        key.public_key().verify(b"m", peer.sign(key.to_bytes(), b"m"))
        assert slots.mean() * 12289 == pytest.approx(annular.typical_squared_norm(n), rel=0.015)


def test_generate():
    signer = dithered.Signer.generate(dithered.HYBRID_512, rng=Shake256(b"dithered"))
    assert signer.public_key() == key_for("hybrid", 512).public_key()
    assert dithered.annular_key(16) != dithered.annular_key(16)


def test_the_hybrid_refuses_an_ordinary_key():
    key = key_for("nearest-plane", 512)
    assert not dithered.is_annular(key)
    for use in (dithered.Signer, dithered.token):
        with pytest.raises(InvalidKey, match="needs an annular key"):
            use(key, "hybrid")


def test_the_hybrid_takes_exactly_the_annular_keys(key_of):
    def taken(key):
        try:
            return bool(dithered.Signer(key, "hybrid"))
        except InvalidKey:
            return False

    verdicts = [(taken(key_of(4, i)), dithered.is_annular(key_of(4, i))) for i in range(30)]
    assert set(verdicts) == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda key: dithered.Signer(key.public_key()), "not falcon.PublicKey"),
        (lambda key: dithered.Signer(key, "rounding"), "do not work with rounding"),
        (lambda key: dithered.Signer(key, "plain"), "choose from nearest-plane, hybrid"),
        (lambda key: dithered.Signer(key).presign(-1), "number of tokens"),
        (lambda key: dithered.Signer(key).presign(10**12), "at most 1,048,576"),
        (lambda key: dithered.Signer(key).sign_many(b"m"), "for one message"),
        (lambda key: dithered.Signer.generate(512), "must be a dithered.Params"),
        (lambda key: dithered.annular_key(500), "power of two"),
        (lambda key: dithered.is_annular(b"key"), "falcon.PrivateKey"),
        (lambda key: dithered.trace(key, b"", salt=bytes(40), w=np.zeros(16)), "2 × 8"),
        (lambda key: dithered.trace(key, b"", salt=b"", w=np.zeros((2, 8))), "salt"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InvalidInput, match=cause):
        call(key_for("hybrid", 8))


def test_tokens_are_drawn_128_at_a_time_as_the_manual_says():
    method, rng = Dithered(key_for("hybrid", 16), "hybrid"), Shake256(b"order")
    in_turn = np.concatenate([method.presign(count, rng) for count in (128, 128, 44)])
    assert np.array_equal(method.presign(300, Shake256(b"order")), in_turn)


def test_a_few_messages_wait_for_no_table(monkeypatch):
    signer = dithered.Signer(key_for("nearest-plane", 128))
    monkeypatch.delattr("lazyfalcon.falcon.fast.plane.BlockSolver")
    for batch in ([b""], [b""] * 6):
        assert signer.public_key().verify_many(batch, signer.sign_many(batch)).all()
