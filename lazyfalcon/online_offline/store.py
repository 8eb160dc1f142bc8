"""Figure 2 with its state ρ on the disk."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

from lazyfalcon import checks, falcon, files
from lazyfalcon.display import Result
from lazyfalcon.errors import InvalidKey
from lazyfalcon.falcon import keybytes
from lazyfalcon.falcon.fast.signing import hash_to_points
from lazyfalcon.fewtimes import Params
from lazyfalcon.fewtimes.admission import generate_key
from lazyfalcon.fewtimes.signer import method, token_dtype
from lazyfalcon.online_offline.scheme import Certified, PrivateKey, PublicKey
from lazyfalcon.randomness import RandomSource, Shake256, source
from lazyfalcon.tokens import loop
from lazyfalcon.tokens.store import PER_TRANSACTION, TokenStore, create
from lazyfalcon.wire.messages import Message, check_batch

MAX_TOKENS_PER_CALL = 2**21


@dataclass(frozen=True)
class Status(Result):
    """What a store holds. Nothing here is secret.

    `keys_certified` counts the short-lived keys that this store remembers making. Those of a copy,
    or of tokens that were deleted or damaged, are not among them. `dropped` says why the tokens
    that it had do not count, until new ones are added.
    """

    params: Params
    fingerprint: str
    keys_left: int
    tokens_left: int
    keys_certified: int = 0
    dropped: str | None = None


class Store:
    """A private key file, with tokens beside it, for any number of threads and processes.

    A token is erased from the disk before its signature is computed, so a crash may lose tokens
    and never reuses one. Tokens that have been copied, restored or damaged are dropped. The key
    file never changes. Trouble with the files raises `StoreError`.
    """

    def __init__(self, path: files.StrPath) -> None:
        self._file = TokenStore(path)
        self.path, self._public = self._file.path, PublicKey.from_bytes(self._file.public)
        self.params = self._public.params
        self._current: tuple[bytes, Certified] | None = None

    @classmethod
    def create(cls, path: files.StrPath, key: PrivateKey, *, overwrite: bool = False) -> Self:
        """A new store for a long-term key, with no tokens yet."""
        checks.instance("the key", key, PrivateKey, InvalidKey)
        create(path, key.to_bytes(), overwrite)
        return cls(path)

    @property
    def dropped(self) -> str | None:
        """One line on why tokens were dropped, if signing or presigning here has met with that."""
        return self._file.dropped

    def public_key(self) -> PublicKey:
        """The long-term public key."""
        return self._public

    def status(self) -> Status:
        """How many short-lived keys and tokens are left. Asking drops and migrates nothing."""
        keys, tokens, owed, certified, dropped = self._file.counts()
        keys += math.ceil(owed / self.params.signatures)
        fingerprint = self._public.fingerprint
        return Status(self.params, fingerprint, keys, tokens + owed, certified, dropped)

    def presign(
        self,
        keys: int = 1,
        *,
        rng: RandomSource | None = None,
        discard: bool = False,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Offline: add certified keys with Q tokens each. `progress` is told of tokens added.

        `discard` first erases all keys and tokens. What was added stays if the call is interrupted.
        A given `rng` is mixed with the system's randomness, here and in `sign`.
        """
        most = MAX_TOKENS_PER_CALL // self.params.signatures
        keys = checks.integer("the number of keys", keys, 1, most)
        advance, rng = checks.progress(progress), _mixed(rng)
        long_term = PrivateKey.from_bytes(self._file.key_bytes())
        if discard:
            self._file.discard()
        self._current = None
        self._repay(long_term, rng)
        for _ in range(keys):
            for count in self._file.add(*self._certify(long_term, self.params.signatures, rng)):
                advance(count)

    def sign(self, message: Message, *, rng: RandomSource | None = None) -> bytes:
        """Online: spend the oldest token. Raises `BudgetExhausted` when none is left."""
        return self.sign_many([message], rng=rng)[0]

    def sign_many(
        self, messages: Iterable[Message], *, rng: RandomSource | None = None
    ) -> list[bytes]:
        """`sign` for each message, with one transaction per 1,024.

        With too few tokens at the start it spends none.
        """
        batch, rng = check_batch(messages), _mixed(rng)
        if len(batch) > PER_TRANSACTION:
            status = self.status()
            self._file.require(len(batch), status.tokens_left, status.dropped)
        hash = partial(hash_to_points, n=self.params.n)
        return loop.sign(batch, hash, self._spend, rng, PER_TRANSACTION)

    def __getstate__(self) -> dict[str, object]:
        """A copy signs from the same file, and does not take the short-lived key along."""
        return vars(self) | {"_current": None}

    def __repr__(self) -> str:
        return f"<Store {str(self.path)!r}, {self.params}>"

    def _certify(
        self, long_term: PrivateKey, count: int, rng: RandomSource
    ) -> tuple[bytes, Iterator[loop.Tokens]]:
        """The record of a new short-lived key, and so many of its tokens."""
        key = generate_key(self.params, rng)
        record = key.to_bytes() + long_term.prefix(key.public_key(), rng)
        return record, loop.presign(method(self.params, key, prepared=False), count, rng)

    def _repay(self, long_term: PrivateKey, rng: RandomSource) -> None:
        """Make the tokens that replace those of a version 1 store."""
        while owed := self._file.owed():
            record, tokens = self._certify(long_term, min(owed, self.params.signatures), rng)
            sum(self._file.add(record, tokens, owed=True))

    def _spend(self, count: int) -> Iterator[tuple[Certified, loop.Tokens]]:
        while (spent := self._file.spend(count, token_dtype(self.params))) is None:
            self._repay(PrivateKey.from_bytes(self._file.key_bytes()), source(None))
        for record, tokens, more_left in spent:
            known = self._current
            if known is None or known[0] != record:
                size = keybytes.size("private", self.params.n)
                key = falcon.PrivateKey.from_bytes(record[:size])
                known = record, Certified(method(self.params, key, prepared=False), record[size:])
            self._current = known if more_left else None
            for start in range(0, len(tokens), loop.BATCH):
                yield known[1], tokens[start : start + loop.BATCH]


def _mixed(rng: RandomSource | None) -> RandomSource:
    """A stream that no seed repeats, in this store or in a copy of it."""
    system = source(None)
    return system if rng is None else Shake256(source(rng).read(48) + system.read(48))
