"""Reports cut down to some of their tables and columns, and several reports stacked into one."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lazyfalcon import checks
from lazyfalcon.errors import InvalidInput
from lazyfalcon.report.tables import Column, Report, Table

__all__ = ["stack"]

_HEADERS = {"cost_model": "cost model"}


def select(report: Report, tables: Sequence[int], columns: Sequence[str]) -> Report:
    """See `Report.select`."""
    shown = list(report.tables)
    if numbers := checks.several(tables):
        titled = [table for table in shown if table.columns]
        shown = [titled[checks.integer("a table's number", k, 1, len(titled)) - 1] for k in numbers]
        needed = _supported([column for table in shown for column in table.columns])
        shown += [t for t in titled if t not in shown and _named(t.columns, needed)]
    names = [_name(checks.instance("a column", name, str)) for name in checks.several(columns)]
    if not names:
        return Report(shown, report.data)
    offered = [column for table in shown for column in table.columns]
    for name in names:
        if not _named(offered, [name]):
            keys = dict.fromkeys(column.key for column in offered)
            raise InvalidInput(f"there is no column {name[:40]!r}: choose from {', '.join(keys)}")
    names += _supported(_named([*offered, *report.data.columns], names))
    # A table that is left with only the columns that name its rows says nothing.
    telling = [table for table in shown if _named(table.columns[table.leading :], names)]
    telling = telling or [table for table in shown if _named(table.columns, names)][:1]
    groups = itertools.groupby(telling, lambda table: table.rows)
    kept = [_with_columns(_joined([*same]), names) for _, same in groups]
    return Report(kept, _with_columns(report.data, names))


def stack(reports: Sequence[tuple[Mapping[str, Any], Report]]) -> Report:
    """Reports of one kind as one. Each comes with its settings, such as `{"n": 512}`.

    The settings that differ become the first columns. In JSON, facts that differ are left out.
    """
    if not reports:
        raise InvalidInput("there are no reports to stack")
    if len(reports) == 1:
        return reports[0][1]
    keys = [key for key, value in reports[0][0].items() if any(s[key] != value for s, _ in reports)]
    labelled = [({key: setting[key] for key in keys}, report) for setting, report in reports]
    places: dict[tuple[int, str], list[tuple[dict[str, Any], Table]]] = {}
    for setting, report in labelled:
        for place, table in enumerate(report.tables):
            kind = table.columns[0].key if table.columns else ""
            places.setdefault((place, kind), []).append((setting, table))
    tables = []
    for (_, kind), group in places.items():
        if kind:
            tables.append(_stacked(group))
        else:  # sentences
            tables += [replace(t, title=f"{_about(setting)}: {t.title}") for setting, t in group]
    return Report(tables, _stacked([(setting, report.data) for setting, report in labelled]))


def _name(text: str) -> str:
    return "".join(text.split()).replace("-", "_")


def _named(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    found = (
        column
        for name in names
        for column in columns
        if name.lower() in (_name(column.key).lower(), _name(column.header).lower())
    )
    return list(dict.fromkeys(found))


def _supported(columns: Sequence[Column]) -> list[str]:
    """The names of the supported bits that belong beside the paper's among these columns."""
    return [_name(column.supported) for column in columns if column.supported]


def _with_columns(table: Table, names: Sequence[str]) -> Table:
    """A stack's settings stay, and so does a `note` that says whose figures a row holds."""
    columns = [*table.columns[: table.leading - 1], *_named(table.columns, [*names, "note"])]
    return replace(table, columns=list(dict.fromkeys(columns)))


def _joined(tables: Sequence[Table]) -> Table:
    return replace(
        tables[0],
        title=". ".join(dict.fromkeys(table.title for table in tables)),
        columns=_columns(tables),
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
    )


def _columns(tables: Sequence[Table]) -> list[Column]:
    return list({column.key: column for table in tables for column in table.columns}.values())


def _about(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{_HEADERS.get(key, f'{key} =')} {value}" for key, value in setting.items())


def _qualifier(own: Sequence[Mapping[str, Any]], every: Sequence[Mapping[str, Any]]) -> str:
    """The words before what holds for only some of the settings."""
    if len(own) == len(every):
        return ""
    common = {key: value for key, value in own[0].items() if all(s[key] == value for s in own)}
    enough = sum(common.items() <= setting.items() for setting in every) == len(own)
    return f"For {'; '.join(map(_about, [common] if enough else own))}: "


def _stacked(group: Sequence[tuple[Mapping[str, Any], Table]]) -> Table:
    """The title keeps the clauses that all have. What only some say names their settings."""
    (keys, first), settings, tables = group[0], [s for s, _ in group], [t for _, t in group]
    clauses = [re.split("(?=[,:] )", table.title) for table in tables]
    shared = [c for c in clauses[0] if all(c in other for other in clauses)]
    holds: dict[str, list[Mapping[str, Any]]] = {}
    for (setting, table), own in zip(group, clauses, strict=True):
        known = {*shared, *(f", {form}{v}" for v in setting.values() for form in ("", "n = "))}
        rest = "".join(c for c in own if c not in known).lstrip(",: ")
        sentences = (part for note in table.notes for part in re.split(r"(?<=\.) (?=[A-Z])", note))
        for sentence in dict.fromkeys(filter(None, [rest and f"{rest.rstrip('.')}.", *sentences])):
            holds.setdefault(sentence, []).append(setting)
    notes: dict[str, list[str]] = {}
    for sentence, some in holds.items():
        notes.setdefault(_qualifier(some, settings), []).append(sentence)
    return Table(
        "".join(shared).lstrip(",: ") or "The answer for each setting",
        [
            *(Column(key, _HEADERS.get(key, "")) for key in keys),
            *(column for column in _columns(tables) if column.key not in keys),
        ],
        [{**row, **setting} for setting, table in group for row in table.rows],
        [qualifier + " ".join(sentences) for qualifier, sentences in sorted(notes.items())],
        {k: v for k, v in first.facts.items() if all(t.facts.get(k) == v for t in tables)},
        "\n".join(dict.fromkeys(table.command for table in tables if table.command)),
        len(keys) + first.leading,
        first.hints,
    )
