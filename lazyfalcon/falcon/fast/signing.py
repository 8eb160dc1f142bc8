"""HashToPoint, Sign and Verify, in array arithmetic and from the fast forms of their steps."""

from collections.abc import Sequence

import numpy as np

from lazyfalcon import ring
from lazyfalcon.arrays import Bools, Complexes, Floats, Ints
from lazyfalcon.falcon import signing
from lazyfalcon.falcon.fast.compression import decode_many, encode_many
from lazyfalcon.falcon.fast.ffsampling import ff_sampling
from lazyfalcon.falcon.fast.samplerz import FastSamplerZ
from lazyfalcon.falcon.formats import BODY, Encoding
from lazyfalcon.falcon.params import parameters
from lazyfalcon.falcon.signing import hash_to_point
from lazyfalcon.falcon.tree import Tree
from lazyfalcon.randomness import RandomSource
from lazyfalcon.ring import q
from lazyfalcon.wire.messages import Message, shake256_each

_DECODED_AT_ONCE = 512
_TRANSFORMED_AT_ONCE = 32


def _ample_bytes(n: int) -> int:
    """Enough of the stream for n coefficients, with six deviations to spare."""
    return 2 * (n + n // 12 + 32)


def hash_to_points(salts: Sequence[bytes], messages: Sequence[Message], n: int) -> Ints:
    """`hash_to_point` for each pair, one row each. A batch comes in 16 bits, for speed."""
    streams = shake256_each(salts, messages, _ample_bytes(n))
    words: Ints = np.frombuffer(streams, ">u2").astype(np.int64 if len(salts) == 1 else np.uint16)
    accepted = words < 5 * q
    if len(salts) == 1:
        if len(kept := words[accepted]) >= n:
            return kept[None, :n] % q
    else:
        [places] = accepted.nonzero()
        starts = places.searchsorted(np.arange(len(salts) + 1) * (_ample_bytes(n) // 2))
        if (starts[1:] - starts[:-1]).min() >= n:
            kept = words.take(places)
            windows = np.ndarray((len(kept) - n + 1, n), np.uint16, kept, strides=(2, 2))
            points: Ints = windows[starts[:-1]]
            points -= points // q * q
            return points.view(np.int16)
    return np.array([hash_to_point(r, m, n) for r, m in zip(salts, messages, strict=True)])


def sign(
    m: Message, B: Complexes, T: Tree, encoding: Encoding, r: bytes, rng: RandomSource, signer: str
) -> bytes:
    """The signature of `signing.sign`."""
    params, [c] = parameters(encoding.n), hash_to_points([r], [m], encoding.n)
    sample = signing.sample if ring.ordered.interpreter_fuses() else ff_sampling
    t, attempts = signing.target(c, B), signing.attempts(params.n, rng)
    while True:
        sampler = FastSamplerZ(next(attempts)[2], params.sigma_min)
        s = signing.short_vector(c, sample(t, T, sampler.sample, signer), B)
        [signature] = encode_many(encoding, [r], s[1:])
        if signature and np.vdot(s, s) <= params.squared_bound:
            return signature


def verify_many(
    messages: Sequence[Message],
    signatures: Sequence[bytes],
    h_fft: Complexes,
    encoding: Encoding,
    squared_bound: int,
) -> Bools:
    """For each pair, whether `signing.verify` accepts it."""
    verdicts = []
    for first in range(0, len(signatures), _DECODED_AT_ONCE):
        batch = slice(first, first + _DECODED_AT_ONCE)
        signed, salts = messages[batch], [signature[1:BODY] for signature in signatures[batch]]
        s2, valid = decode_many(encoding, signatures[batch])
        for at in range(0, len(salts), _TRANSFORMED_AT_ONCE):
            rows = slice(at, at + _TRANSFORMED_AT_ONCE)
            c = hash_to_points(salts[rows], signed[rows], encoding.n)
            valid[rows] &= _squared_norms(h_fft, c, s2[rows]) <= squared_bound
        verdicts.append(valid)
    return np.concatenate(verdicts)


def _squared_norms(h_fft: Complexes, c: Ints, s2: Ints) -> Floats:
    """‖(s₁, s₂)‖², exact for |s₂| < 2²⁰."""
    s2_fft = ring.fft(s2)
    s2_fft *= h_fft
    s1 = ring.ifft(s2_fft)
    np.rint(s1, out=s1)
    np.subtract(c, s1, out=s1)
    multiple = s1 * (1 / ring.q)  # q is odd, so this is never near a half
    np.rint(multiple, out=multiple)
    multiple *= ring.q
    s1 -= multiple
    s2_float = s2.astype(np.float64)
    norms: Floats = np.vecdot(s1, s1) + np.vecdot(s2_float, s2_float)
    return norms
