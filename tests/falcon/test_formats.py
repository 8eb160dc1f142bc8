"""Decoders are strict and canonical, and each known pitfall of the formats is named."""

import contextlib
import hashlib
import io

import numpy as np
import pytest
from falcon.encoding import compress as peer_compress
from hypothesis import given
from hypothesis import strategies as st

from lazyfalcon import InvalidInput, InvalidKey, InvalidSignature, falcon, vectors
from lazyfalcon.falcon import compression, formats
from lazyfalcon.falcon.fast import compression as fast
from lazyfalcon.falcon.fast import signing as hashing
from lazyfalcon.randomness import Shake256
from lazyfalcon.schemes.falcon import describe

MESSAGE = b"message"
KEY = falcon.PrivateKey.generate(512, rng=Shake256(b"formats"))
TOY = falcon.PrivateKey.generate(4, rng=Shake256(b"formats"))
PUBLIC = KEY.public_key()


def signed(format, key=KEY):
    return key.sign(MESSAGE, format, rng=Shake256(b"salt"))


def from_bits(text):
    text = text.replace(" ", "")
    return np.packbits([int(bit) for bit in text]).tobytes()


@st.composite
def mutations(draw, originals):
    data = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(0, 2))):
        data[-draw(st.integers(1, len(data)))] ^= 1 << draw(st.integers(0, 7))
    return bytes(data[: len(data) - draw(st.integers(0, 1))] + draw(st.binary(max_size=1)))


@pytest.mark.parametrize("low_bits", [0, 1, 2, 3, 6, 7, 8, 13, 24])
@pytest.mark.parametrize("rows", [1, 70])
def test_fast_compression_is_the_plain_one(low_bits, rows):
    limit = min(9 << low_bits, 2**24 - 1)
    s = np.random.default_rng(low_bits).integers(-limit, limit + 1, (rows, 19))
    encoded = fast.compress_many(s, low_bits, limit)
    assert encoded == [compression.compress(row, None, low_bits, limit) for row in s]
    decoded, valid = fast.decompress_many(encoded, 19, low_bits, limit)
    assert np.array_equal(decoded, s) and valid.all()
    assert np.array_equal([compression.decompress(e, 19, low_bits, limit) for e in encoded], s)


@pytest.mark.parametrize("low_bits", range(16))
def test_fast_compression_on_both_sides_of_the_longest_pair(low_bits):
    """Two pieces share 32 bits only while the zeros between them fit."""
    fitting = max(0, 28 - 2 * low_bits)
    for zeros in (0, fitting, fitting + 1):
        largest = ((zeros + 1) << low_bits) - 1
        s = np.random.default_rng(low_bits).integers(-largest, largest + 1, (70, 20))
        s[0], s[1], s[2] = largest, -largest, 0
        plainly = [compression.compress(row, None, low_bits, 2**20) for row in s]
        assert fast.compress_many(s, low_bits, 2**20) == plainly


def test_compression_agrees_with_falcon_py():
    s2 = falcon.Signature.from_bytes(signed("padded")).s2
    assert peer_compress(s2.tolist(), 625) == falcon.compress(s2).ljust(625, b"\0")


@pytest.mark.parametrize("low_bits", [2, 7])
def test_a_string_decodes_exactly_if_it_is_an_encoding(low_bits):
    strings = [k.to_bytes(2) for k in range(2**16)]
    n, limit = (1, 700) if low_bits == 7 else (2, 21)
    s, valid = fast.decompress_many(strings, n, low_bits, limit)
    accepted = {strings[k]: s[k].tolist() for k in np.flatnonzero(valid)}
    plainly = {}
    for string in strings:
        with contextlib.suppress(InvalidSignature):
            plainly[string] = compression.decompress(string, n, low_bits, limit).tolist()
    values = np.stack(np.meshgrid(*[range(-limit, limit + 1)] * n), -1).reshape(-1, n)
    every = {compression.compress(v, 16, low_bits, limit): v.tolist() for v in values}
    assert accepted == plainly == {code: v for code, v in every.items() if code}


@pytest.mark.parametrize(
    ("bits", "reason"),
    [
        ("1 0000000 1  0 0000001 1", "coefficient 0 is minus zero"),
        ("0 0000001 1  0 0000001 1  000001", "non-zero bits follow"),
        ("0 0000001 1  0 0000001 1  000000 00000001", "non-zero bits follow"),
        ("0 0000001 1  0 0000001 1  000000 00000000", "zero bytes follow"),
        ("0 0000001 1  0 0000000 0000000000000000 1", "coefficient 1 is beyond ±2047"),
        ("0 0000001 1  1 0000000 0000000000000000 1", "coefficient 1 is beyond ±2047"),
        ("0 0000001 1  0 0000001 0000000", "ends after 1 of 2"),
    ],
)
def test_malleable_bodies_are_refused_with_the_reason(bits, reason):
    with pytest.raises(InvalidSignature, match=reason):
        falcon.decompress(from_bits(bits), 2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda s: b"", "it is empty"),
        (lambda s: s[:41], "has 41 bytes"),
        (lambda s: s + bytes(10**6), r"has 1000\d+ bytes"),
        (lambda s: s + b"\0", "full padding makes 666"),
        (lambda s: s.ljust(667, b"\0"), "full padding makes 666"),
        (lambda s: s.ljust(665, b"\0") + b"\1", "non-zero bits"),
        (lambda s: b"\x3a" + s[1:], "degree 1024, not 512"),
        (lambda s: b"\x29" + s[1:], "header is 0x29, not 0x39"),
        (lambda s: falcon.to_sm(s, MESSAGE), "sm form"),
        (lambda s: s[:1] + bytes(40) + s[41:], "above the bound 34034726, as it is for another"),
        (lambda s: signed("ct")[:-1], "808 bytes, where this format has 809"),
        (lambda s: signed("ct")[:41] + b"\x80\x00" + signed("ct")[43:], "most negative"),
    ],
)
def test_each_rejection_has_its_reason(change, reason):
    signature = change(signed("compressed"))
    with pytest.raises(InvalidSignature, match=reason):
        PUBLIC.verify(MESSAGE, signature)
    batch = [signed("padded"), signature, signed("ct")]
    assert PUBLIC.verify_many([MESSAGE] * 3, batch).tolist() == [True, False, True]


@pytest.mark.parametrize("made", falcon.formats.FORMATS)
@pytest.mark.parametrize("asked", falcon.formats.FORMATS)
def test_a_named_format_is_the_only_one_accepted(made, asked):
    assert PUBLIC.verify_many([MESSAGE], [signed(made)], asked)[0] == (made == asked)
    assert falcon.Signature.from_bytes(signed(made)).to_bytes(asked) == signed(asked)


def test_a_signature_too_long_to_pad_is_never_cut():
    with pytest.raises(InvalidInput, match="does not fit the padded format"):
        falcon.Signature(512, "ct", bytes(40), np.full(512, 300)).to_bytes("padded")
    with pytest.raises(InvalidInput, match="does not fit the ct format"):
        falcon.Signature(2, "compressed", bytes(40), [0, 512]).to_bytes("ct")


def test_the_bound_itself_is_accepted():
    trace = KEY.trace(MESSAGE)
    assert np.array_equal(PUBLIC.recover_s1(MESSAGE, trace.salt, trace.s2), trace.s1)
    PUBLIC.verify(MESSAGE, trace.signature, squared_bound=trace.squared_norm)
    for slack in (0, -1):
        bound = trace.squared_norm + slack
        assert PUBLIC.verify_many([MESSAGE], [trace.signature], squared_bound=bound) == [not slack]
    with pytest.raises(InvalidSignature, match=f"norm {trace.squared_norm} is above"):
        PUBLIC.verify(MESSAGE, trace.signature, squared_bound=trace.squared_norm - 1)


def test_a_large_batch_agrees_with_single_calls():
    key = falcon.PrivateKey.generate(16, rng=Shake256(b"batch"))
    rng, messages = np.random.default_rng(1), [bytes([k % 5]) for k in range(700)]
    good = [key.sign(m, "padded", rng=Shake256(m)) for m in messages[:5]] * 140
    signatures = [bytearray(signature) for signature in good]
    for signature in signatures[::3]:
        signature[rng.integers(40, len(signature))] ^= 1 << rng.integers(8)
    public = key.public_key()
    codec, bound = formats.detect(16, good[0]), falcon.parameters(16).squared_bound
    singly = [False] * len(messages)
    for k, pair in enumerate(zip(messages, signatures, strict=True)):
        with contextlib.suppress(InvalidSignature):
            singly[k] = falcon.signing.verify(*map(bytes, pair), public.h, codec, bound) is None
    assert public.verify_many(messages, signatures).tolist() == singly
    assert 460 < sum(singly) < 480
    assert public.verify_many([], []).shape == (0,)
    with pytest.raises(InvalidInput, match="1 messages but 0 signatures"):
        public.verify_many([b""], [])


def test_sm_is_the_nist_layout():
    first = "".join(vectors.render(vectors.generate("falcon-512", "nist", count=1), "rsp"))
    assert (
        hashlib.sha256(first.encode()).hexdigest().startswith("f9eb782ff92ed42a")
    )  # of NIST's first lines
    lines = first.splitlines()[2:10]
    record = dict(line.split(" = ") for line in lines)
    sm, message, public = (bytes.fromhex(record[name]) for name in ("sm", "msg", "pk"))
    signature, attached = falcon.from_sm(sm)
    falcon.PublicKey.from_bytes(public).verify(attached, signature)
    assert (attached, signature[0], falcon.to_sm(signature, message)) == (message, 0x39, sm)
    with pytest.raises(InvalidSignature, match="not in NIST's sm form"):
        falcon.from_sm(signature + message)


@given(st.binary(max_size=60) | mutations([signed(f, TOY) for f in falcon.formats.FORMATS]))
def test_any_bytes_are_a_canonical_signature_or_our_error(data):
    with contextlib.suppress(InvalidSignature):
        assert falcon.Signature.from_bytes(data).to_bytes() == data
    with contextlib.suppress(InvalidSignature):
        TOY.public_key().verify(MESSAGE, data)
        formats.detect(4, data).decode(data)
    with contextlib.suppress(InvalidInput):
        assert describe(data)["bytes"] == len(data)


@given(st.binary(max_size=60) | mutations([falcon.to_sm(signed("ct", TOY), MESSAGE)]))
def test_any_bytes_are_a_canonical_sm_or_our_error(data):
    with contextlib.suppress(InvalidSignature):
        assert falcon.to_sm(*falcon.from_sm(data)) == data


@given(st.binary(max_size=16) | mutations([TOY.to_bytes(), TOY.public_key().to_bytes()]))
def test_any_bytes_are_a_canonical_key_or_our_error(data):
    for Key in (falcon.PublicKey, falcon.PrivateKey):
        for layout in ("standard", "headerless", "lsb-first"):
            with contextlib.suppress(InvalidKey):
                assert Key.from_bytes(data, layout).to_bytes(layout) == data


@pytest.mark.parametrize(
    ("Key", "data", "reason"),
    [
        (falcon.PublicKey, b"", "it is empty"),
        (falcon.PublicKey, PUBLIC.to_bytes()[1:], "without its header byte"),
        (falcon.PublicKey, PUBLIC.to_bytes("lsb-first"), "least significant bit first"),
        (falcon.PublicKey, PUBLIC.to_bytes()[:-2], "895 bytes, where degree 512 has 897"),
        (falcon.PublicKey, b"\x09\xc0\x04" + PUBLIC.to_bytes()[3:], "coefficient 0 is not from"),
        (falcon.PublicKey, b"\x01\0\0\0\1", "spare bits"),
        (falcon.PublicKey, KEY.to_bytes(), "it is a private key"),
        (falcon.PublicKey, PUBLIC.to_bytes().hex(), "not str"),
        (falcon.PrivateKey, PUBLIC.to_bytes(), "it is a public key"),
        (falcon.PrivateKey, KEY.to_bytes()[1:], "without its header byte"),
        (falcon.PrivateKey, KEY.to_bytes()[:-1] + b"\x80", "in F, .* most negative"),
        (falcon.PrivateKey, b"\x59" + bytes(1280), "not invertible"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_bad_keys_name_the_cause(Key, data, reason):
    with pytest.raises(InvalidKey, match=reason):
        Key.from_bytes(data)


def test_a_basis_that_would_leak_is_refused():
    with pytest.raises(InvalidKey, match="does not solve"):
        falcon.PrivateKey(KEY.f, KEY.g, KEY.G, KEY.F)
    with pytest.raises(InvalidKey, match="Gram–Schmidt norm"):  # 127·97 − 30·1 = q
        falcon.PrivateKey(*np.array([[127, 0], [30, 0], [1, 0], [97, 0]]))
    with pytest.raises(InvalidKey, match="Gram–Schmidt norm"):  # (f, g) too short, so (F, G) long
        falcon.PrivateKey([80, 0], [49, 0], [-81, 0], [104, 0])


def test_a_basis_whose_bytes_would_not_load_is_refused():
    with pytest.raises(InvalidKey, match="not invertible"):  # 25² + 108² = q
        falcon.PrivateKey([25, 108], [0, 0], [0, 0], [25, -108])


def test_a_file_hashes_as_its_bytes(monkeypatch):
    data, salt = bytes(range(256)) * 2000, bytes(40)
    expected = falcon.hash_to_point(salt, data, 512)
    file = io.BytesIO(data)
    assert np.array_equal(hashing.hash_to_points([salt] * 3, [file] * 3, 512), [expected] * 3)
    monkeypatch.setattr(hashing, "_ample_bytes", lambda n: 2 * n)  # too few, so it reads on
    assert np.array_equal(hashing.hash_to_points([salt] * 3, [data] * 3, 512), [expected] * 3)
    with pytest.raises(InvalidInput, match="not str"):
        KEY.sign("text")
