"""The keys of the few-times scheme over Falcon's lattice. It signs by Figure 5, with A = (1, h)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lazyfalcon import falcon, ring
from lazyfalcon.arrays import Bools, Ints
from lazyfalcon.errors import InvalidKey
from lazyfalcon.falcon.fast.compression import encode_many
from lazyfalcon.falcon.fast.signing import hash_to_points
from lazyfalcon.fewtimes import admission
from lazyfalcon.fewtimes.figure5 import Figure5, Figure5Signer, account_of
from lazyfalcon.fewtimes.params import Params, check_params
from lazyfalcon.fewtimes.preimages import preimage_method
from lazyfalcon.randomness import RandomSource
from lazyfalcon.wire.messages import Message


class FalconTrapdoor:
    """A Falcon key as the `Trapdoor` of Figure 5. A vector is v0 followed by v1."""

    def __init__(self, params: Params, key: falcon.PrivateKey) -> None:
        self._n, self._codec, self._h_fft = params.n, params.codec, key.public_key().h_fft
        self._solver, self.dimension = preimage_method(params.preimage, key).solver, 2 * params.n

    def prepare(self) -> None:
        self._solver.prepare()

    def hash(self, salts: Sequence[bytes], messages: Sequence[Message]) -> Ints:
        return hash_to_points(salts, messages, self._n)

    def image(self, vectors: Ints) -> Ints:
        v0, v1 = vectors[:, : self._n], vectors[:, self._n :]
        return (v0 + ring.to_integers(ring.fft(v1) * self._h_fft)) % ring.q

    def preimage(self, targets: Ints) -> Ints:
        return self._solver.solve_hashed(targets).reshape(-1, self.dimension)

    def encode(self, salts: Sequence[bytes], vectors: Ints) -> list[bytes | None]:
        return encode_many(self._codec, salts, vectors[:, self._n :])


def token_dtype(params: Params) -> np.dtype[Any]:
    """u0, u1 and c_pre, as memory and a store hold them."""
    return params.token_dtype(2 * params.n, params.n, "<i2")


def method(params: Params, key: falcon.PrivateKey, *, prepared: bool = True) -> Figure5:
    """The way of signing with this key, for the signing loop.

    The key's tables are made now, offline. A store, which keeps no tables and meets a key only
    as it signs, passes `prepared=False`.
    """
    trapdoor = FalconTrapdoor(params, key)
    if prepared:
        trapdoor.prepare()
    return Figure5(trapdoor, params, token_dtype(params))


@dataclass(frozen=True)
class PublicKey:
    """A Falcon public key with the parameter set that gives its bound and its encoding."""

    params: Params
    key: falcon.PublicKey

    def __post_init__(self) -> None:
        admission.check_key(self.params, self.key, falcon.PublicKey)

    @classmethod
    def from_bytes(cls, data: bytes, params: Params) -> Self:
        """Decode a Falcon public key. The set is not in the bytes: the verifier names it."""
        return cls(params, falcon.PublicKey.from_bytes(data))

    def to_bytes(self) -> bytes:
        """The standard encoding of a Falcon public key."""
        return self.key.to_bytes()

    @property
    def fingerprint(self) -> str:
        """That of the Falcon key."""
        return self.key.fingerprint

    def verify(self, message: Message, signature: bytes) -> None:
        """Return None, or raise `InvalidSignature` with the reason."""
        params = self.params
        self.key.verify(message, signature, params.codec, squared_bound=params.squared_bound)

    def verify_many(self, messages: Iterable[Message], signatures: Iterable[bytes]) -> Bools:
        """For each pair, whether `verify` accepts it."""
        codec, bound = self.params.codec, self.params.squared_bound
        return self.key.verify_many(messages, signatures, codec, squared_bound=bound)


class Signer(Figure5Signer):
    """A short-lived Falcon key with its Q noise tokens. Making one is the offline phase, PreSign.

    The budget is the key's: in one process, all signers of equal keys spend Q tokens between
    them, under one set. A seeded `rng` repeats its noise: it is for tests.
    """

    def __init__(
        self, params: Params, key: falcon.PrivateKey, *, rng: RandomSource | None = None
    ) -> None:
        check_params(params).check_feasible()
        if not admission.admits(params, key):
            needed = f"{params.min_key_bits:g} bits"
            raise InvalidKey(f"this key's own bound is below the {needed} that the set admits")
        figure5 = method(params, key)
        super().__init__(figure5, account_of(figure5.trapdoor, key), rng)
        self._public = PublicKey(params, key.public_key())

    @classmethod
    def generate(cls, params: Params, *, rng: RandomSource | None = None) -> Self:
        """A fresh key that the set admits, then its tokens, both from `rng` in that order."""
        key, signer = admission.generate_key(params, rng), cls.__new__(cls)
        # Nobody else gets this key, so its account can end with the signer.
        Figure5Signer.__init__(signer, method(params, key), {}, rng)
        signer._public = PublicKey(params, key.public_key())
        return signer

    @property
    def params(self) -> Params:
        """The parameter set."""
        return self._public.params

    def public_key(self) -> PublicKey:
        """The key that verifies this signer's signatures."""
        return self._public
