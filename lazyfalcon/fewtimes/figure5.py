"""Few-times GPV-style signatures over any trapdoor (ePrint 2025/117, Figure 5).

Signs are those of Figure 7: a token is (u, c_pre = A·u), and a signature is s = x − u for a short
x with A·x = H(salt, message) + c_pre. Figure 5's x_pre is −u, which has the same distribution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lazyfalcon import checks
from lazyfalcon.arrays import Ints, longer_rows
from lazyfalcon.display import Result
from lazyfalcon.errors import InvalidInput
from lazyfalcon.fewtimes import budget
from lazyfalcon.gaussian import noise
from lazyfalcon.randomness import RandomSource, Shake256, source
from lazyfalcon.tokens.loop import Outcome, Retry, Tokens
from lazyfalcon.tokens.memory import BudgetedSigner
from lazyfalcon.wire.messages import Message

MAX_SIGNATURES = 2**20
MAX_NOISE_IN_MEMORY = 2**27  # coefficients


class Trapdoor(Protocol):
    """What Figure 5 needs of a matrix A modulo q and its trapdoor. Arrays hold one row each."""

    @property
    def dimension(self) -> int:
        """m, the length of a signature vector."""

    def hash(self, salts: Sequence[bytes], messages: Sequence[Message]) -> Ints:
        """H(salt, message) for each pair."""

    def image(self, vectors: Ints) -> Ints:
        """A·v in [0, q) for each row v, where q ≤ 2³¹."""

    def preimage(self, targets: Ints) -> Ints:
        """SampPre≫: a short x with A·x = c modulo q, for each row c in [0, 2q)."""

    def encode(self, salts: Sequence[bytes], vectors: Ints) -> list[bytes | None]:
        """The bytes of each signature, or None where it does not fit."""


@dataclass(frozen=True, kw_only=True)
class Rules(Result):
    """Figure 5's parameters: the noise's standard deviation, Q, β′², and ‖x‖max if any."""

    sigma: float
    signatures: int
    squared_bound: int
    max_preimage_norm: float | None = None

    def __post_init__(self) -> None:
        longest = self.max_preimage_norm
        if longest is not None:
            longest = checks.real("max_preimage_norm", longest, above=0, at_most=2**31)
        vars(self).update(
            sigma=noise.check_sigma(self.sigma),
            signatures=checks.integer("signatures", self.signatures, 1, MAX_SIGNATURES),
            squared_bound=checks.integer("squared_bound", self.squared_bound, 1, 2**52),
            max_preimage_norm=longest,
        )

    def token_dtype(self, m: int, n: int, image_type: str) -> np.dtype[Any]:
        """A token: the noise u, and its image c_pre in a type that holds 2q.

        No sample reaches 13σ. With 14σ, the type of u has room for x − u too.
        """
        return np.dtype(
            [("u", "<i2" if 14 * self.sigma < 2**15 else "<i4", m), ("c_pre", image_type, n)]
        )


@dataclass(frozen=True)
class Figure5:
    """The figure as a way of signing. The signer draws the salt r and keeps the counter."""

    trapdoor: Trapdoor
    rules: Rules
    token_dtype: np.dtype[Any]

    def presign(self, count: int, rng: RandomSource) -> Tokens:
        """KeyGen's loop, and A·x_pre, which Sign would otherwise compute online."""
        u = noise.sample(self.rules.sigma, (count, self.trapdoor.dimension), rng)
        tokens = np.empty(count, self.token_dtype)
        tokens["u"], tokens["c_pre"] = u, self.trapdoor.image(u)
        return tokens

    def hash(self, salts: Sequence[bytes], messages: Sequence[Message]) -> Ints:
        """t = H(μ, r)."""
        return self.trapdoor.hash(salts, messages)

    def attempt(
        self, salts: Sequence[bytes], t: Ints, tokens: Tokens, rng: RandomSource
    ) -> list[Outcome]:
        """Sign. What the verifier would reject is never emitted."""
        wide = np.int16 if t.itemsize == tokens["c_pre"].itemsize == 2 else np.int64
        x = self.trapdoor.preimage(np.add(t, tokens["c_pre"], dtype=wide))  # t − t′
        y = x - tokens["u"]  # x_pre + x
        outcomes: list[Outcome] = [s or Retry.NEW_TOKEN for s in self.trapdoor.encode(salts, y)]
        for i in longer_rows(y, self.rules.squared_bound):
            outcomes[i] = Retry.NEW_TOKEN
        if (longest := self.rules.max_preimage_norm) is not None:
            # The target is uniform whatever u is, so its preimage says nothing of the token.
            for i in longer_rows(x, longest**2):
                outcomes[i] = Retry.NEW_SALT
        return outcomes


def check_fits_in_memory(rules: Rules, m: int) -> int:
    """Q, if so many noise vectors of length m may be held at once."""
    if rules.signatures > (most := MAX_NOISE_IN_MEMORY // m):
        raise InvalidInput(f"a signer of this size holds at most {most:,} tokens in memory")
    return rules.signatures


def account_of(trapdoor: Trapdoor, carrier: object = None) -> budget.Account:
    """What has been spent under the matrix A, which is known by its image of a fixed vector."""
    probe = np.frombuffer(Shake256(b"budget").read(trapdoor.dimension), np.int8)
    image = trapdoor.image(probe.astype(np.int64)[None])
    return budget.account_of(np.asarray(image, "<i8").tobytes(), carrier)


class Figure5Signer(BudgetedSigner):
    """Q tokens, and a counter that is shared through the key's account."""

    def __init__(self, method: Figure5, account: budget.Account, rng: RandomSource | None) -> None:
        rules, stream = method.rules, budget.Stream(source(rng))
        Q = check_fits_in_memory(rules, method.trapdoor.dimension)
        leak = getattr(rules, "preimage", None), rules.sigma, rules.max_preimage_norm
        share = budget.Share(account, Q, (*leak, Q, rules.squared_bound), stream)
        super().__init__(method, Q, stream, share)


class GenericSigner(Figure5Signer):
    """Figure 5's signing key: a trapdoor, Q noise tokens and a counter.

    Making one is the offline phase. All signers for one matrix share the counter.
    """

    def __init__(self, trapdoor: Trapdoor, rules: Rules, rng: RandomSource | None = None) -> None:
        if not isinstance(rules, Rules) or not hasattr(trapdoor, "dimension"):
            raise InvalidInput("a GenericSigner takes a fewtimes.Trapdoor and fewtimes.Rules")
        m = trapdoor.dimension
        n = trapdoor.image(np.zeros((1, m), np.int64)).shape[-1]
        method = Figure5(trapdoor, rules, rules.token_dtype(m, n, "<i4"))
        super().__init__(method, account_of(trapdoor), rng)
