import contextlib
import itertools
import os
import pickle
import random
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lazyfalcon import BudgetExhausted, InvalidInput, falcon, fewtimes
from lazyfalcon.falcon import keybytes
from lazyfalcon.fewtimes.figure5 import Figure5
from lazyfalcon.fewtimes.signer import token_dtype
from lazyfalcon.online_offline import (
    PrivateKey,
    Signature,
    Store,
    StoreError,
)
from lazyfalcon.randomness import Shake256
from lazyfalcon.tokens import database
from lazyfalcon.tokens.keyfile import seal

TOY = fewtimes.Params(preimage="hybrid", sigma=200, signatures=4, n=32, squared_bound=10**7)
UNFLUSHED = (*database._SETTINGS, "synchronous = OFF")  # only a power cut could tell


@pytest.fixture
def make(tmp_path):
    def store(params=TOY, keys=2):
        store = Store.create(tmp_path / "alice.key", PrivateKey.generate(params, rng=Shake256(b"")))
        store.presign(keys, rng=Shake256(b"presign"))
        return store

    return store


@pytest.fixture
def unflushed(monkeypatch):
    monkeypatch.setattr(database, "_SETTINGS", UNFLUSHED)


def tokens_file(store):
    return Path(f"{store.path}.tokens")


def names(store):
    return sorted(path.name for path in store.path.parent.iterdir())


def sql(store, statement, *values):
    with contextlib.closing(sqlite3.connect(tokens_file(store), isolation_level=None)) as db:
        return db.execute(statement, values).fetchall()


def transact(store, work):
    return database.locked(
        store.path, lambda place: database.transact(place, place.tokens, work, write=True)
    )


def secrets_of(store):
    """For each short-lived public key: its private key, and its tokens' noise by id."""
    size, found = keybytes.size("private", store.params.n), {}
    for serial, record in sql(store, "SELECT id, record FROM keys"):
        key = falcon.PrivateKey.from_bytes(record[:size])
        rows = sql(store, "SELECT * FROM tokens WHERE id >> 10 = ?", serial)
        noise = np.frombuffer(b"".join(row[:-16] for _, row in rows), token_dtype(store.params))[
            "u"
        ]
        found[key.public_key().to_bytes()] = (
            key,
            {row[0]: u for row, u in zip(rows, noise, strict=True)},
        )
    return found


def tokens_behind(signatures, secrets, params):
    """The id of the token that made each signature on b"m", found by signing again with each."""
    used = []
    for parts in map(Signature.from_bytes, signatures):
        (key, tokens), n, salt = secrets[parts.key], params.n, parts.body[1:41]
        used.append(
            next(
                id
                for id, u in tokens.items()
                if fewtimes.trace(params, key, b"m", salt=salt, u0=u[:n], u1=u[n:]).signature
                == parts.body
            )
        )
    return used


def test_tokens_and_keys_are_spent_in_order(make):
    store = make()
    assert [path.stat().st_mode & 0o777 for path in store.path.parent.iterdir()] == [0o600] * 3
    assert sql(store, "SELECT DISTINCT length(record) FROM tokens") == [(6 * TOY.n + 16,)]
    secrets, left, signatures = secrets_of(store), [], []
    for count in (1, 2, 1, 0, 4):
        signatures += Store(store.path).sign_many([b"m"] * count)
        left.append((store.status().keys_left, store.status().tokens_left))
    assert left == [(2, 7), (2, 5), (1, 4), (1, 4), (0, 0)]
    assert store.public_key().verify_many([b"m"] * 8, signatures).all()
    assert tokens_behind(signatures, secrets, TOY) == [
        k << 10 | i for k in (0, 1) for i in range(4)
    ]
    with pytest.raises(BudgetExhausted, match="no token left"):
        store.sign(b"m")


def test_large_batches_wide_noise_and_burnt_tokens(make, unflushed):
    wide = fewtimes.Params(preimage="rounding", sigma=9000, signatures=1100, n=16)
    store, messages = make(wide), [b"%d" % i for i in range(2201)]
    with pytest.raises(BudgetExhausted, match="2,200 of the 2,201"):
        store.sign_many(messages)
    signatures = store.sign_many(messages[:1030], rng=Shake256(b""))
    assert store.public_key().verify_many(messages[:1030], signatures).all()
    assert store.status().keys_left == 1 and store.status().tokens_left < 2200 - 1030 - 100


def test_bad_input_costs_no_token(make):
    store = make()
    for call in (
        lambda: store.sign("text"),
        lambda: store.presign(0, discard=True),
        lambda: store.presign(10**9),
        lambda: store.presign(discard=True, progress=3),
        lambda: store.public_key().verify_many(None, None),
        lambda: Store(5),
        lambda: Store.create("a\0", PrivateKey.generate(TOY)),
        lambda: Store.create(store.path, PrivateKey.generate(TOY)),
    ):
        with pytest.raises(InvalidInput):
            call()
    with pytest.raises(BudgetExhausted, match="8 of the 9"):
        store.sign_many([b"m"] * 9)
    assert store.status().tokens_left == 8


@pytest.mark.parametrize(("n", "keys"), [(8, 40), (64, 20), (512, 6)])
def test_spent_secrets_leave_no_trace_in_the_file(make, unflushed, n, keys):
    store, schedule = make(replace(TOY, n=n, squared_bound=10**9), keys), random.Random(n)
    pieces = {}
    while store.status().tokens_left:
        for table, size in (("tokens", 4 * n), ("keys", keybytes.size("private", n))):
            for id, record in sql(store, f"SELECT id, record FROM {table}"):
                pieces[table, id] = record[:16], record[size - 16 : size]
        store.sign_many([b"m"] * min(schedule.randint(1, 12), store.status().tokens_left))
        content = tokens_file(store).read_bytes()
        kept = {(t, id) for t in ("tokens", "keys") for (id,) in sql(store, f"SELECT id FROM {t}")}
        assert {row for row, (a, b) in pieces.items() if a in content or b in content} == kept
        if schedule.random() < 0.3 and len(pieces) < 8 * keys:
            store.presign(1, rng=Shake256(b""))
    assert len(names(store)) == 3


def test_one_seed_twice_gives_fresh_keys_and_noise(make):
    store, told = make(keys=1), []
    first = secrets_of(store)
    store.presign(1, rng=Shake256(b"presign"), discard=True, progress=told.append)
    second = secrets_of(store)
    assert told == [4] and len(second) == 1 and first.keys().isdisjoint(second)
    noise = [u.tobytes() for s in (first, second) for _, us in s.values() for u in us.values()]
    assert len(set(noise)) == 8


def test_one_seed_gives_two_stores_of_a_key_different_noise_and_salts(make, tmp_path):
    store = make(keys=1)
    twin = Store.create(tmp_path / "twin.key", PrivateKey.generate(TOY, rng=Shake256(b"")))
    twin.presign(rng=Shake256(b"presign"))
    assert twin.public_key() == store.public_key()
    assert secrets_of(store).keys().isdisjoint(secrets_of(twin))
    signatures = [each.sign(b"m", rng=Shake256(b"")) for each in (store, twin)]
    assert len({Signature.from_bytes(each).body[1:41] for each in signatures}) == 2


def test_a_token_is_gone_from_the_disk_before_its_signature_is_computed(make, monkeypatch):
    store, mask, seen = make(), Figure5.attempt, []

    def watched(*arguments):
        seen.append(sql(store, "SELECT count(*) FROM tokens")[0][0])
        return mask(*arguments)

    monkeypatch.setattr(Figure5, "attempt", watched)
    store.sign(b"m")
    assert seen == [7]


def test_the_folder_is_flushed_after_the_commit_and_the_old_anchor_are_gone(make, monkeypatch):
    store, seen = make(), []
    monkeypatch.setattr(os, "fsync", lambda folder: seen.append(sorted(os.listdir(folder))))  # noqa: PTH208
    store.sign(b"m")
    assert seen == [["alice.key", "alice.key.anchor-1", "alice.key.tokens"]]
    setting = transact(store, lambda db: db.execute("PRAGMA synchronous").fetchone())
    assert setting == (1,)  # NORMAL


def test_threads_share_a_store(make, unflushed):
    store = make(keys=8)
    secrets = secrets_of(store)
    with ThreadPoolExecutor(4) as pool:
        signatures = list(pool.map(store.sign, [b"m"] * 32))
    assert len(set(tokens_behind(signatures, secrets, TOY))) == 32


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_16_processes_killed_at_random_never_reuse_a_token(make, tmp_path, monkeypatch):
    flushed = database._SETTINGS  # which leaves time to be killed in the middle of a commit
    monkeypatch.setattr(database, "_SETTINGS", UNFLUSHED)
    store, schedule, log = make(keys=120), random.Random(1), tmp_path / "signatures"
    secrets, journal = secrets_of(store), Path(f"{tokens_file(store)}-journal")
    log.touch()

    def start(settings):
        if child := os.fork():
            return child
        database._SETTINGS = settings
        try:
            with log.open("ab", buffering=0) as out:
                while True:
                    out.write(b"\n" + store.sign(b"m").hex().encode() + b".")
        except BudgetExhausted:
            os._exit(0)
        finally:
            os._exit(1)

    children, statuses = [start(flushed) for _ in range(16)], []
    try:
        for settings in (*[flushed] * 4, UNFLUSHED):
            # One at a random moment; then all 16, once one of them is in the middle of a commit.
            time.sleep(schedule.uniform(0, 0.03))
            os.kill(schedule.choice(children), signal.SIGKILL)
            deadline = time.monotonic() + 0.5
            while not journal.exists() and time.monotonic() < deadline:
                time.sleep(0.0002)
            for child in children:
                os.kill(child, signal.SIGKILL)
            while children:
                statuses.append(os.waitpid(children.pop(), 0)[1])
            children = [start(settings) for _ in range(16)]
    finally:
        statuses += [os.waitpid(child, 0)[1] for child in children]
    assert set(map(os.waitstatus_to_exitcode, statuses)) == {0, -signal.SIGKILL}
    signatures = [bytes.fromhex(s[:-1]) for s in log.read_text().split() if s.endswith(".")]
    used = tokens_behind(signatures, secrets, TOY)
    assert len(set(used)) == len(used) >= 480 - 5 * 16
    assert max(Counter(Signature.from_bytes(s).key for s in signatures).values()) <= 4
    assert sql(store, "PRAGMA integrity_check") == [("ok",)]
    status = Store(store.path).status()
    assert (status.keys_left, status.tokens_left) == (0, 0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_another_threads_transaction_can_sign(make, monkeypatch):
    store, inside = make(), threading.Event()
    monkeypatch.setattr(database, "LOCK_SECONDS", 5)

    def hold(db):
        inside.set()
        time.sleep(0.05)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(transact, store, hold)
        inside.wait()
        if not (child := os.fork()):
            try:
                store.sign(b"m")
            finally:
                os._exit(0)
    os.waitpid(child, 0)
    assert store.status().tokens_left == 7


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # in a finalizer
def test_ctrl_c_at_any_call_leaves_the_store_unlocked(make, unflushed):
    store, calls = make(), 0

    def interrupt(frame, event, _):
        nonlocal calls
        if event in ("call", "c_return") and (calls := calls - 1) == 0:  # where Python looks
            raise KeyboardInterrupt

    for moment in itertools.count(1):
        calls, before = moment, sys.getprofile()
        try:
            sys.setprofile(interrupt)
            store.sign(b"m")
        except KeyboardInterrupt:  # while its traceback lives, as in a notebook
            sql(store, "BEGIN EXCLUSIVE")
            assert store.status().dropped is None
            if store.status().tokens_left < 4:  # it has come after the commit five times
                break
        finally:
            sys.setprofile(before)
    assert moment > 50


def test_a_pickled_store_is_the_same_file_and_holds_no_secret(make):
    store = make()
    [(key, _), _] = secrets_of(store).values()
    store.sign(b"m")
    data = pickle.dumps(store)
    assert key.to_bytes() not in data and key.F.tobytes() not in data
    pickle.loads(data).sign(b"m")
    assert store.status().tokens_left == 6


def crash(path):
    """Leave a database as a crash does in the middle of erasing every token."""
    paths = path, Path(f"{path}-journal")
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA cache_size = 1; PRAGMA secure_delete = ON")
        db.execute("BEGIN")
        db.execute("DELETE FROM tokens")
        contents = [each.read_bytes() for each in paths]
    assert contents[0] != path.read_bytes()
    for each, content in zip(paths, contents, strict=True):
        each.write_bytes(content)


def test_a_new_key_erases_the_tokens_and_journal_of_the_old(make):
    store = make(replace(TOY, signatures=400), keys=1)
    crash(tokens_file(store))
    with tokens_file(store).open("rb") as old:
        new = Store.create(store.path, PrivateKey.generate(TOY), overwrite=True)
        assert set(old.read()) == {0}
    assert (new.status().tokens_left, new.status().dropped) == (0, None)
    assert names(store) == ["alice.key"]


def test_a_failed_replacement_leaves_a_crashed_store_whole(make, monkeypatch):
    store = make(replace(TOY, signatures=400), keys=1)
    crash(tokens_file(store))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
        Store.create(store.path, PrivateKey.generate(TOY), overwrite=True)
    assert store.status().tokens_left == 400
    assert sql(store, "PRAGMA integrity_check") == [("ok",)]


def test_a_crash_and_a_rename_cost_only_tokens(make, tmp_path):
    store = make(replace(TOY, signatures=400), keys=1)
    crash(tokens_file(store))
    tokens_file(store).rename(tmp_path / "bob.key.tokens")  # without its journal
    bob = Store(store.path.rename(tmp_path / "bob.key"))
    bob.presign()
    store.public_key().verify(b"m", bob.sign(b"m"))


def test_a_full_disk_loses_nothing(make, monkeypatch):
    resource, store = pytest.importorskip("resource"), make()
    with monkeypatch.context() as patch:
        patch.setattr(database, "_SETTINGS", (*database._SETTINGS, "max_page_count = 1"))
        with pytest.raises(StoreError, match="disk is full"):
            store.presign(50)
    before, limits = store.status(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))  # no room for the journal
    try:
        with pytest.raises(StoreError, match="disk is full"):
            store.sign(b"m")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert store.status() == before and before.tokens_left == 4 * before.keys_left
    store.public_key().verify(b"m", store.sign(b"m"))


def test_the_key_file_never_changes_and_may_be_read_only(make):
    store = make(keys=1)
    store.path.chmod(0o400)
    before = store.path.stat().st_ctime_ns
    store.sign(b"m")
    store.presign(discard=True)
    assert store.path.stat().st_ctime_ns == before
    key = PrivateKey.from_bytes(store.path.read_bytes())
    assert key.to_bytes() == PrivateKey.generate(TOY, rng=Shake256(b"")).to_bytes()


def test_read_only_tokens_sign_nothing_and_are_kept(make):
    store = make()
    tokens_file(store).chmod(0o400)
    with pytest.raises(StoreError, match="read-only"):
        store.sign(b"m")
    assert store.status().tokens_left == 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_read_only_folder_can_be_inspected_and_signs_nothing():
    key = PrivateKey.generate(TOY)
    key.presign().sign(b"m")  # which imports what the child may not be allowed to read
    if not (child := os.fork()):
        try:
            if os.geteuid() == 0:  # whom no mode would stop
                os.setuid(65534)
            with tempfile.TemporaryDirectory() as folder:
                store = Store.create(Path(folder, "alice.key"), key)
                store.presign()
                Path(folder).chmod(0o500)
                with pytest.raises(StoreError, match="read-only"):
                    store.sign(b"m")
                left = Store(store.path).status().tokens_left
            os._exit(left)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4


def test_a_locked_store_is_given_up_and_keeps_its_tokens(make, monkeypatch):
    store, fcntl = make(), pytest.importorskip("fcntl")
    monkeypatch.setattr(database, "LOCK_SECONDS", 0)
    with contextlib.closing(sqlite3.connect(tokens_file(store), isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match="locked"):
            store.sign(b"m")
    folder = os.open(store.path.parent, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with pytest.raises(StoreError, match="locked"):
        Store.create(store.path, PrivateKey.generate(TOY), overwrite=True)
    os.close(folder)
    assert store.status().tokens_left == 8


def test_a_damaged_key_file_says_so(make):
    path = make().path
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(6, len(whole))]
    for data in (*(whole[:size] for size in range(1, len(whole))), whole + b"\n", *flipped):
        path.write_bytes(data)
        with pytest.raises(StoreError, match=r"truncated|cut short"):
            Store(path)
    path.write_bytes(whole.replace(b"LZFO\2", b"LZFO\3"))
    with pytest.raises(StoreError, match="version 3, and this lazyfalcon reads version 2"):
        Store(path)


def dropped_as_damaged(store):
    with pytest.raises(BudgetExhausted, match="dropped because their file is damaged"):
        Store(store.path).sign_many([b"m"] * 8)
    assert store.status().tokens_left == 0 and "damaged" in store.status().dropped
    store.presign()
    assert "damaged" in store.dropped and store.status().dropped is None
    store.public_key().verify(b"m", store.sign(b"m"))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE tokens SET record = zeroblob(length(record))",
        "UPDATE tokens SET record = (SELECT record FROM tokens WHERE id = 1)",
        "UPDATE keys SET record = 'text'",
        "DELETE FROM keys",
        "UPDATE state SET record = substr(record, 2)",
        "DELETE FROM state",
        "DROP TABLE tokens",
        "CREATE TRIGGER keep BEFORE DELETE ON keys BEGIN SELECT RAISE(IGNORE); END",
    ],
)
def test_damaged_records_cost_the_tokens_and_not_the_key(make, unflushed, damage):
    store = make()
    sql(store, damage)
    dropped_as_damaged(store)


@pytest.mark.parametrize(
    "damage",
    [
        *(lambda data, size=size: data[:size] for size in (0, 1, 50, 100, 4096, 5000, -4096)),
        lambda data: data.rstrip(b"\0")[:-1],  # SQLite reads missing bytes as zeros
        lambda data: data.replace(b"tokens (id INTEGER", b"tokens (id INTEGEP"),
        lambda data: b"no database",
        lambda data: Path(__file__).with_name("fuzzed-store.bin").read_bytes(),
    ],
)
def test_a_damaged_file_costs_the_tokens_and_not_the_key(make, unflushed, damage):
    store = make()
    tokens_file(store).write_bytes(damage(tokens_file(store).read_bytes()))
    dropped_as_damaged(store)


@pytest.mark.parametrize("size", [0, 5, 12 * TOY.n])
def test_a_token_of_the_wrong_size_is_damage_whatever_its_checksum(make, unflushed, size):
    store = make()
    [(key,)] = sql(store, "SELECT record FROM keys WHERE id = 0")
    sql(store, "UPDATE tokens SET record = ? WHERE id = 0", seal(key[-16:], "token 0", bytes(size)))
    dropped_as_damaged(store)


@pytest.mark.parametrize("discard", [False, True])
def test_old_records_among_new_ones_are_not_spent_again(make, unflushed, discard):
    store = make()
    rows = {
        table: sql(store, f"SELECT * FROM {table} WHERE id = 0") for table in ("keys", "tokens")
    }
    store.sign(b"m")
    store.presign(2, discard=discard)
    sql(store, "REPLACE INTO keys VALUES (?, ?, ?)", *rows["keys"][0])
    sql(store, "REPLACE INTO tokens VALUES (?, ?)", *rows["tokens"][0])
    dropped_as_damaged(store)


def test_presigners_may_overtake_each_other(make, unflushed):
    store, signatures = make(replace(TOY, signatures=1030), keys=1), []

    def meanwhile(count):
        if count == 1024:
            Store(store.path).presign()
            signatures.extend(store.sign_many([b"m"] * 2100))

    store.presign(progress=meanwhile)
    status = store.status()
    assert (status.keys_left, status.tokens_left, status.keys_certified) == (2, 990, 3)
    signatures += store.sign_many([b"m"] * 990)
    assert store.public_key().verify_many([b"m"] * 3090, signatures).all()
    assert list(Counter(Signature.from_bytes(s).key for s in signatures).values()) == [1030] * 3


def test_what_is_no_store(make, tmp_path):
    store = make()
    (tmp_path / "empty").touch()
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "alice.pub").write_bytes(store.public_key().to_bytes())
    causes = {
        "missing": "no such file",
        "empty": "empty",
        ".": "regular",
        "alice.pub": "public key",
        "alice.key.tokens": "only the tokens",
        "loop": "symbolic links",
    }
    for name, cause in causes.items():
        with pytest.raises(StoreError, match=cause):
            Store(tmp_path / name)
    assert not (tmp_path / "missing").exists()
    Store.create(store.path, PrivateKey.generate(TOY), overwrite=True)
    with pytest.raises(StoreError, match="replaced"):
        store.sign(b"m")


def test_a_key_in_the_place_of_the_tokens_is_not_erased(tmp_path):
    other = Store.create(tmp_path / "other", PrivateKey.generate(TOY))
    store = Store.create(tmp_path / "alice.key", PrivateKey.generate(TOY))
    other.path.rename(tokens_file(store))
    with pytest.raises(StoreError, match="in the place of"):
        store.presign()
    assert Store(tokens_file(store)).public_key() == other.public_key()
