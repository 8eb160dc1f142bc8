"""The dithered signer: `plain.trace` in batches, with a pool of tokens that are each spent once."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lazyfalcon import checks, falcon
from lazyfalcon.arrays import Complexes, Ints
from lazyfalcon.dithered.params import Params
from lazyfalcon.dithered.shaping import Shape
from lazyfalcon.falcon import formats
from lazyfalcon.falcon.fast.compression import encode_many
from lazyfalcon.falcon.fast.preimages import HybridSolver, PlaneSolver
from lazyfalcon.falcon.fast.signing import hash_to_points
from lazyfalcon.randomness import RandomSource
from lazyfalcon.ring.fourier import fold
from lazyfalcon.tokens.loop import Outcome, Retry
from lazyfalcon.tokens.memory import RenewableSigner
from lazyfalcon.wire.messages import Message

DRAWN_AT_ONCE = 128  # tokens; this fixes the order in which the stream is read


class Dithered:
    """The way of signing under one key, for the signing loop. A token is its w, folded."""

    def __init__(self, key: falcon.PrivateKey, preimage: str) -> None:
        self._shape = Shape(key, preimage)
        self.params = self._shape.params
        self._solver = (HybridSolver if self.params.preimage == "hybrid" else PlaneSolver)(key)
        self._encoding = formats.encoding(key.n, "padded")
        self._bound = falcon.parameters(key.n).squared_bound

    def presign(self, count: int, rng: RandomSource) -> Complexes:
        halves = np.empty((2, count, self.params.n // 2), np.complex128)  # each is read at one go
        tokens = halves.swapaxes(0, 1)
        for start in range(0, count, DRAWN_AT_ONCE):
            w = tokens[start : start + DRAWN_AT_ONCE]
            dithers, normals = self._shape.draw(len(w), rng)
            fold(dithers, w)
            w += self._shape.y(normals)
        return tokens

    def prepare(self) -> None:
        self._solver.prepare()

    def hash(self, salts: Sequence[bytes], messages: Sequence[Message]) -> Ints:
        return hash_to_points(salts, messages, self.params.n)

    def attempt(
        self, salts: Sequence[bytes], points: Ints, tokens: Complexes, rng: RandomSource
    ) -> list[Outcome]:
        """A token that fails is burnt: those that were kept would be the long ones."""
        s2, norms = self._solver.second_halves(points, tokens)
        encoded = encode_many(self._encoding, salts, s2)
        return [
            signature if signature and norm <= self._bound else Retry.NEW_TOKEN
            for signature, norm in zip(encoded, norms.tolist(), strict=True)
        ]


class Signer(RenewableSigner):
    """Makes padded Falcon signatures under a long-term key, with no sampling online.

    Nearest plane takes any Falcon key. The hybrid is faster, and takes annular keys only. `presign`
    makes tokens ahead of time; without one, `sign` makes its own. Tokens are as secret as the key,
    and stay in this process's memory. Threads may sign and presign at once.
    """

    def __init__(self, key: falcon.PrivateKey, preimage: str = "nearest-plane") -> None:
        method = Dithered(key, preimage)
        method.prepare()
        super().__init__(method, method.params.max_tokens)
        self._params, self._public = method.params, key.public_key()

    @classmethod
    def generate(cls, params: Params, *, rng: RandomSource | None = None) -> Self:
        """A signer with a fresh key, which it does not give out, and no tokens yet."""
        return cls(checks.instance("the set", params, Params).generate_key(rng), params.preimage)

    @property
    def params(self) -> Params:
        """The way of rounding, and the degree."""
        return self._params

    def public_key(self) -> falcon.PublicKey:
        """The Falcon key that verifies this signer's signatures."""
        return self._public
