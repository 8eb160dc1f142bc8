"""The one signing loop. It owns the salts, the retries, and the spending of tokens."""

import enum
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lazyfalcon.arrays import Ints
from lazyfalcon.errors import BudgetExhausted, InvalidInput
from lazyfalcon.randomness import RandomSource
from lazyfalcon.wire.messages import SALT_BYTES, Message

BATCH = 384  # rows at a time: enough to spread NumPy's cost for each call
MAX_REDRAWS = 2000  # salts for one token
MAX_BURNS = 1000  # tokens for one message


class Retry(enum.Enum):
    """Why an attempt gave no signature."""

    NEW_SALT = "the failure says nothing of the token, which is kept"
    NEW_TOKEN = "the token is burnt"


Outcome: TypeAlias = bytes | Retry
Tokens: TypeAlias = NDArray[Any]  # one token in each row, of any numeric or structured type
Hash: TypeAlias = Callable[[Sequence[bytes], Sequence[Message]], Ints]


class Method(Protocol):
    """A way of signing under one key: how to make a token, and how to use it."""

    def presign(self, count: int, rng: RandomSource) -> Tokens:
        """Offline: so many fresh tokens."""

    def hash(self, salts: Sequence[bytes], messages: Sequence[Message]) -> Ints:
        """The hashed point of each salt and message."""

    def attempt(
        self, salts: Sequence[bytes], points: Ints, tokens: Tokens, rng: RandomSource
    ) -> Sequence[Outcome]:
        """Online: one attempt for each salt, hashed point and token."""


# Gives up so many tokens for good, in groups with their method; or raises `BudgetExhausted`.
Spend: TypeAlias = Callable[[int], Iterable[tuple[Method, Tokens]]]


class PartlySigned(BudgetExhausted):
    """The tokens ran out in the middle of `sign_many`.

    `signatures` has the signature of each message that got one, and None for the others.
    """

    signatures: list[bytes | None]


@cache
def keep_pages() -> None:
    """Once a large block has been freed, glibc keeps smaller ones for reuse.

    Otherwise it returns their pages to the system after every batch, and must fetch them again.
    """
    np.empty(2**24, np.uint8)


def presign(method: Method, count: int, rng: RandomSource) -> Iterator[Tokens]:
    """So many fresh tokens, a batch at a time."""
    keep_pages()
    return (method.presign(min(BATCH, count - start), rng) for start in range(0, count, BATCH))


def sign(
    messages: Sequence[Message], hash: Hash, spend: Spend, rng: RandomSource, batch: int = BATCH
) -> list[bytes]:
    """A signature on each message: first one attempt for all, and then the retries in turn."""
    done: list[Any] = []
    burnt = 0
    try:
        for start in range(0, len(messages), batch):
            for outcomes in _attempt(messages[start : start + batch], hash, spend, rng):
                done += outcomes
        for i in [i for i, outcome in enumerate(done) if type(outcome) is Retry]:
            burnt = 0
            while done[i] is Retry.NEW_TOKEN:
                if (burnt := burnt + 1) == MAX_BURNS:
                    raise InvalidInput(
                        f"hopeless parameters: {MAX_BURNS:,} signatures in a row were over their "
                        "bound or did not fit their encoding"
                    )
                [[done[i]]] = _attempt([messages[i]], hash, spend, rng)
    except BudgetExhausted as error:
        cause = (
            f"a signature over the bound or too long to encode burnt {burnt} of the tokens, and "
        )
        cause = cause * bool(burnt) + str(error)
        made = [each if isinstance(each, bytes) else None for each in done]
        made += [None] * (len(messages) - len(made))
        if not any(made):
            raise BudgetExhausted(cause, remedy=error.remedy) from None
        partly = PartlySigned(
            f"{made.count(None):,} of {len(made):,} messages are unsigned: {cause}"
        )
        partly.signatures = made
        raise partly from None
    return done


def _attempt(
    messages: Sequence[Message], hash: Hash, spend: Spend, rng: RandomSource
) -> Iterator[list[Outcome]]:
    """The outcomes of one token for each message, group by group."""
    salts = _salts(len(messages), rng)
    points = hash(salts, messages)  # first, so that a bad message costs no token
    rows = slice(0)
    for method, tokens in spend(len(messages)):
        rows = slice(rows.stop, rows.stop + len(tokens))
        yield _use(method, tokens, messages[rows], salts[rows], points[rows], rng)


def _use(
    method: Method,
    tokens: Tokens,
    messages: Sequence[Message],
    salts: list[bytes],
    points: Ints,
    rng: RandomSource,
) -> list[Outcome]:
    """The outcome for each token, with as many salts as that takes. The tokens are then wiped."""
    held = [tokens]
    try:
        outcomes = list(method.attempt(salts, points, tokens, rng))
        for _ in range(MAX_REDRAWS):
            if Retry.NEW_SALT not in outcomes:
                return outcomes
            again = [i for i, outcome in enumerate(outcomes) if outcome is Retry.NEW_SALT]
            salts, kept = _salts(len(again), rng), tokens[again]
            held.append(kept)
            points = method.hash(salts, [messages[i] for i in again])
            for i, outcome in zip(again, method.attempt(salts, points, kept, rng), strict=True):
                outcomes[i] = outcome
    finally:
        for array in held:
            (array.view(np.uint8) if array.dtype.names else array).fill(0)
    raise InvalidInput(f"hopeless parameters: {MAX_REDRAWS:,} preimages in a row were too long")


def _salts(count: int, rng: RandomSource) -> list[bytes]:
    return list(struct.unpack(f"{SALT_BYTES}s" * count, rng.read(SALT_BYTES * count)))
