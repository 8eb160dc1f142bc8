"""The signer of Figure 5, run past its Q on a test key."""

from collections.abc import Iterator, Sequence

import numpy as np

from lazyfalcon import checks, falcon, fewtimes
from lazyfalcon.arrays import Ints
from lazyfalcon.fewtimes import admission
from lazyfalcon.fewtimes.figure5 import Figure5
from lazyfalcon.fewtimes.signer import FalconTrapdoor, token_dtype
from lazyfalcon.tokens import memory

MAX_SIGMA = 500  # a verifier knows s0 only modulo q
MAX_SIGNATURES = 2**32
_BATCH = 128  # salts and noise share a stream, so this fixes what a seed gives


class SeededBytes:
    """A quick source for experiments, by PCG64. It is not for secrets."""

    def __init__(self, *seed: int) -> None:
        self._generator = np.random.PCG64(seed)

    def read(self, size: int) -> bytes:
        """The next `size` bytes, of whole words."""
        words = self._generator.random_raw(-(-size // 8))
        return words.astype("<u8", copy=False).tobytes()[:size]


class _InFull(FalconTrapdoor):
    """Writes (s0, s1) as it is, which saves decoding s1 and hashing again for s0."""

    def encode(self, salts: Sequence[bytes], vectors: Ints) -> list[bytes | None]:
        return [row.tobytes() for row in vectors.astype(np.int16)]


def signature_vectors(
    params: fewtimes.Params, key: falcon.PrivateKey, count: int, seed: int = 0
) -> Iterator[Ints]:
    """Batches of `count` vectors (s0, s1) in all, whatever the set's Q. Use a test key only."""
    admission.check_key(params, key, falcon.PrivateKey)
    checks.real("sigma", params.sigma, at_most=MAX_SIGMA)
    count = checks.integer("the number of signatures", count, 0, MAX_SIGNATURES)
    rng = SeededBytes(checks.integer("the seed", seed, 0, 2**128))
    signer = memory.Signer(Figure5(_InFull(params, key), params, token_dtype(params)))

    def batch(start: int) -> Ints:
        messages = [b"%d" % index for index in range(start, min(start + _BATCH, count))]
        signed = b"".join(signer.sign_many(messages, rng=rng))
        return np.frombuffer(signed, np.int16).reshape(-1, 2, params.n)

    return map(batch, range(0, count, _BATCH))
