import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pqcrypto.sign import falcon_512

from lazyfalcon import BudgetExhausted, InvalidInput, InvalidKey, InvalidSignature, falcon, fewtimes
from lazyfalcon.falcon import compress
from lazyfalcon.fewtimes import HYBRID_300, PAPER_215, PLANE_163, Params, Signer, figure7
from lazyfalcon.fewtimes.sizes import ENCODINGS
from lazyfalcon.gaussian import noise
from lazyfalcon.randomness import Shake256


def messages(count):
    return [b"message %d" % i for i in range(count)]


def test_trace_reproduces_the_authors_c(shared):
    cases = shared("lazy_vectors.json")["cases"]
    assert len(cases) == 24
    for case in cases:
        key = falcon.PrivateKey.from_bytes(bytes.fromhex(case["private_key"]))
        message, salt = bytes.fromhex(case["message"]), bytes.fromhex(case["salt"])
        given = {"salt": salt, "u0": case["u0"], "u1": -np.array(case["u1"])}
        t = fewtimes.trace(PAPER_215, key, message, **given)
        for name in ("hashed_point", "c_pre", "target", "x0", "s0", "s1"):
            assert getattr(t, name).tolist() == case[name]
        assert (-t.x1).tolist() == case["x1"]
        assert (t.squared_norm, t.signature.hex()) == (case["norm_sq"], case["signature"])
        fixed = fewtimes.trace(replace(PAPER_215, encoding="ct"), key, message, **given)
        assert fixed.signature.hex() == case["signature_ct"]
        public = fewtimes.PublicKey.from_bytes(bytes.fromhex(case["public_key"]), PAPER_215)
        public.verify(message, t.signature)
        assert (fewtimes.compute_target(public.key, t.u0, t.u1) == t.c_pre).all()


def test_an_unmodified_verifier_accepts_plane_163():
    rng, accepted = Shake256(b"pqclean"), 0
    for _ in range(250):
        signer = Signer.generate(PLANE_163, rng=rng)
        public = signer.public_key().to_bytes()
        for message, signature in zip(
            messages(8), signer.sign_many(messages(8), rng=rng), strict=True
        ):
            accepted += len(signature) == 666 and falcon_512.verify(public, message, signature)
    assert accepted == 2000
    assert not falcon_512.verify(public, b"another", signature)


def test_paper_215_signatures_have_the_length_of_table_1(key_of):
    lengths, rng = [], Shake256(b"length")
    for i in range(64):
        signer = Signer(PAPER_215, key_of(512, i), rng=rng)
        for message, signature in zip(
            messages(7), signer.sign_many(messages(7), rng=rng), strict=True
        ):
            salt, s1 = PAPER_215.codec.decode(signature)
            s0 = signer.public_key().key.recover_s1(message, salt, s1)
            lengths.append(np.linalg.norm([s0, s1]))
    assert np.mean(lengths) == pytest.approx(8861, rel=0.01)


@pytest.mark.parametrize("params", [PAPER_215, replace(HYBRID_300, min_key_bits=None), PLANE_163])
def test_a_signer_is_figure_7_on_its_random_bytes(key_of, params):
    key, replay, salts = key_of(512), Shake256(b"noise"), Shake256(b"salts")
    signer, rng = Signer(params, key, rng=Shake256(b"noise")), Shake256(b"salts")
    signatures = [signer.sign(io.BytesIO(b"m"), rng=rng), *signer.sign_many([b"m"] * 7, rng=rng)]
    for signature in signatures:
        t = figure7.sign(params, key, figure7.presign(params, key, replay), b"m", salts.read(40))
        assert (t.signature, t.rejection) == (signature, None)
    with pytest.raises(BudgetExhausted, match="all of its 8"):
        signer.sign(b"one more")
    assert not {"u0", "x0", "c_pre", "z0"} & set(repr(t).replace("=", " ").split())


@pytest.mark.parametrize("n", [2**k for k in range(1, 11)])
@pytest.mark.parametrize("preimage", fewtimes.PREIMAGES)
def test_every_degree_signs_and_verifies(key_of, preimage, n):
    params = Params(preimage=preimage, sigma=200, signatures=24, n=n)
    signer = Signer(params, key_of(n), rng=Shake256(b""))
    public, signatures = signer.public_key(), signer.sign_many(messages(6), rng=Shake256(b"s"))
    assert public.verify_many(messages(6), signatures).all()
    assert n < 16 or not public.verify_many(messages(6)[::-1], signatures).any()


@pytest.mark.parametrize(
    ("preimage", "sigma", "encoding", "low_bits"),
    [
        *(("rounding", 215, encoding, 7) for encoding in ("compressed", "ct", "uncompressed")),
        ("nearest-plane", 2, "alternative", 4),
        ("rounding", 215, "alternative", 7),
        ("hybrid", 649, None, 8),
        ("hybrid", 10_000, None, 12),
    ],
)
def test_sizes_are_as_predicted(key_of, preimage, sigma, encoding, low_bits):
    params = Params(preimage=preimage, sigma=sigma, signatures=80, encoding=encoding)
    signer = Signer(params, key_of(512), rng=Shake256(b""))
    signatures = signer.sign_many(messages(64), rng=Shake256(b"s"))
    assert signer.public_key().verify_many(messages(64), signatures).all()
    assert np.mean([len(s) for s in signatures]) == pytest.approx(params.signature_bytes, abs=2.5)
    s1 = np.concatenate([params.codec.decode(s)[1] for s in signatures])
    best = min(range(2, 15), key=lambda bits: len(compress(s1, bits, 2**17)))
    assert params.low_bits == best == low_bits


def test_a_set_accepts_its_own_encoding_only(key_of):
    for encoding in ENCODINGS:
        params = replace(PLANE_163, encoding=encoding)
        signature = Signer(params, key_of(512), rng=Shake256(b"")).sign(b"m", rng=Shake256(b"s"))
        for other in ENCODINGS:
            public = fewtimes.PublicKey(replace(params, encoding=other), key_of(512).public_key())
            assert public.verify_many([b"m"], [signature])[0] == (other == encoding)


def test_long_preimages_are_redrawn_and_the_token_is_kept(key_of):
    key = key_of(64)
    median = np.sqrt(fewtimes.spectra("rounding", [key]).sum())
    params = Params(preimage="rounding", sigma=100, signatures=40, n=64, squared_bound=10**9)
    for longest, all_short in ((median, True), (None, False)):
        signer = Signer(replace(params, max_preimage_norm=longest), key, rng=Shake256(b"u"))
        signatures = signer.sign_many([io.BytesIO(m) for m in messages(40)], rng=Shake256(b""))
        tokens, norms = noise.sample(100, (40, 2, 64), Shake256(b"u")), []
        for message, signature, (u0, u1) in zip(messages(40), signatures, tokens, strict=True):
            t = fewtimes.trace(params, key, message, salt=signature[1:41], u0=u0, u1=u1)
            assert t.signature == signature
            norms.append(t.preimage_squared_norm)
        assert (max(norms) <= median**2) == all_short


@pytest.mark.parametrize(
    "params",
    [
        replace(PLANE_163, signatures=100, squared_bound=28_270_000),
        replace(PLANE_163, signatures=100, sigma=190, squared_bound=10**8),
    ],
    ids=["over the bound", "too long to pad"],
)
def test_failed_attempts_burn_tokens_and_are_never_emitted(key_of, params):
    signer, rng = Signer(params, key_of(512), rng=Shake256(b"")), Shake256(b"s")
    public = signer.public_key()
    assert public.verify_many(messages(20), signer.sign_many(messages(20), rng=rng)).all()
    left = signer.tokens_left
    assert 20 < left < 77
    with pytest.raises(fewtimes.PartlySigned, match="burnt") as caught:
        signer.sign_many(messages(left), rng=rng)
    made = {m: s for m, s in zip(messages(left), caught.value.signatures, strict=True) if s}
    assert signer.tokens_left == 0 and 0 < len(made) < left
    assert public.verify_many(made, made.values()).all()


def test_the_bound_is_inclusive_and_trace_says_why_an_attempt_fails(key_of):
    key, (u0, u1) = key_of(512), noise.sample(163, (2, 512), Shake256(b"u"))

    def attempt(u1=u1, **changes):
        return fewtimes.trace(replace(PLANE_163, **changes), key, b"", salt=bytes(40), u0=u0, u1=u1)

    t = attempt()
    for bound, accepted in ((t.squared_norm, True), (t.squared_norm - 1, False)):
        params = replace(PLANE_163, squared_bound=bound, signatures=1)
        assert attempt(squared_bound=bound).rejection == (None if accepted else "norm")
        signer = Signer(params, key, rng=Shake256(b"u"))
        assert signer.public_key().verify_many([b""], [t.signature])[0] == accepted
        if accepted:
            assert signer.sign(b"", rng=io.BytesIO(bytes(40))) == t.signature
        else:
            with pytest.raises(BudgetExhausted, match="burnt 1"):
                signer.sign(b"", rng=io.BytesIO(bytes(80)))
    assert attempt(max_preimage_norm=900).rejection == "preimage"
    unfit = attempt(u1=2 * u1, squared_bound=10**9)
    assert (unfit.rejection, unfit.signature) == ("encoding", None)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"max_preimage_norm": 20}, "preimages in a row"), ({"squared_bound": 1}, "signatures in a")],
)
def test_the_generic_signer_gives_up(key_of, changes, cause):
    params = Params(preimage="hybrid", sigma=100, signatures=1200, n=16, **changes)
    signer = fewtimes.GenericSigner(fewtimes.signer.FalconTrapdoor(params, key_of(16)), params)
    with pytest.raises(InvalidInput, match=f"hopeless.*{cause}"):
        signer.sign(b"m")


def test_bad_input_costs_no_token(key_of):
    signer = Signer(PLANE_163, key_of(512))
    for call in (
        lambda: signer.sign("text"),
        lambda: signer.sign(None),
        lambda: signer.sign(b"m", rng=7),
        lambda: signer.sign(b"m", rng=io.BytesIO(b"short")),
        lambda: signer.sign_many(b"one message"),
        lambda: signer.sign_many([b"m", io.StringIO("text")]),
        lambda: signer.sign_many(5),
    ):
        with pytest.raises(InvalidInput):
            call()
    with pytest.raises(BudgetExhausted, match="9 tokens are needed"):
        signer.sign_many(messages(9))
    assert signer.sign_many([]) == [] and signer.tokens_left == 8
    with pytest.raises(InvalidSignature):
        signer.public_key().verify(b"m", b"")


def test_bad_keys_salts_and_noise(key_of):
    with pytest.raises(InvalidKey, match="degree 16"):
        Signer(PLANE_163, key_of(16))
    with pytest.raises(InvalidKey, match="degree 16"):
        fewtimes.PublicKey.from_bytes(key_of(16).public_key().to_bytes(), PLANE_163)
    with pytest.raises(InvalidInput, match="at most 131,072 tokens"):
        Signer(replace(PLANE_163, signatures=2**20), key_of(512))
    good = {"salt": bytes(40), "u0": [0] * 512, "u1": [0] * 512}
    for bad in ({"salt": bytes(39)}, {"u0": [0]}, {"u1": [2**21] * 512}, {"u0": [[0] * 512]}):
        with pytest.raises(InvalidInput, match=next(iter(bad))):
            fewtimes.trace(PLANE_163, key_of(512), b"", **good | bad)


def test_signing_loads_neither_scipy_nor_the_estimator():
    code = (
        "import sys; from lazyfalcon import fewtimes, online_offline\n"
        "fewtimes.Signer.generate(fewtimes.PLANE_163).sign(b'')\n"
        "assert not {'scipy', 'lazyfalcon.estimator'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_few_messages_wait_for_no_table(monkeypatch):
    signer = fewtimes.Signer.generate(fewtimes.PLANE_163, rng=Shake256(b"a"))
    monkeypatch.delattr("lazyfalcon.falcon.fast.plane.BlockSolver")
    for batch in ([b""], [b""] * 6):
        assert signer.public_key().verify_many(batch, signer.sign_many(batch)).all()
