"""Choosing tables and columns, and stacking the reports of several settings."""

import csv
import io
import json

import pytest

from lazyfalcon import renyi
from lazyfalcon.report.selection import stack
from lazyfalcon.report.table1 import table1
from lazyfalcon.report.tables import Column, Table


def test_columns_of_both_tables_come_side_by_side():
    report = table1(renyi.table1([215]))
    (table,) = report.select(columns=["Sigma", "supported bits, Q=8", "bits-8"]).tables
    assert [column.show(table.rows[0]) for column in table.columns] == ["215", "0.00", "47.92"]
    assert "paper's" in table.columns[2].header and "not an attack" in " ".join(table.notes)


def test_tables_come_in_the_order_asked():
    report = table1(renyi.table1([215]))
    assert report.select([2, 1]).tables == [*reversed(report.tables)]


def test_a_table_with_none_of_the_columns_is_dropped(cli):
    shown = cli("audit", "--keep-columns", "sigma", "agrees").out
    assert "Each printed cell" in shown and "Counterexample" not in shown and "KL" not in shown


def test_csv_still_says_whose_figures_it_holds(cli):
    shown = cli("table1", "--keep-columns", "bits_8", "--format", "csv").out
    assert shown.startswith("bits_8,corrected_bits_8,note\n") and "not supported" in shown


@pytest.mark.parametrize(
    ("line", "supported"),
    [
        ("table1 --sigma 215 --keep-tables 1", "127.9"),
        ("table1 --sigma 215 -n 512 1024 --keep-columns zero_sig_bits", "127.9"),
        ("table1 --sigma 215 --keep-columns zero_sig_bits --format json", "127.9"),
        ("security --scheme paper-215 --keep-columns paper'sformula", "supported bits"),
        ("audit --keep-tables 1", "127.9"),
        ("audit --keep-columns printed --format csv", "127.9"),
        ("sweep --sigma 215 -Q 8 --keep-tables 2 --format latex --bare", "127.66"),
        ("sweep --sigma 215 -Q 8 --keep-columns paper_bits --format csv", "127.66"),
        ("security --sigma 215 -Q 8 --keep-columns paper_bits --format csv", "127.66"),
    ],
)
def test_the_papers_bits_never_come_alone(cli, line, supported):
    assert supported in cli(*line.split()).out


def test_the_supported_bits_come_once_and_with_their_caveats(cli):
    shown = cli("audit", "--keep-columns", "sigma", "bits_8", "corrected_bits_4").out
    assert shown.count("What the corrected Lemma 1 supports") == 1 and "forgery  " not in shown
    report = table1(renyi.table1([215]))
    assert report.select([1]).tables == [*report.tables]
    assert report.select([2]).tables == [report.tables[1]]


def test_two_degrees_and_two_models_are_the_four_runs(cli):
    def rows(*words):
        return json.loads(cli("table1", "--sigma", 16, 215, "--format", "json", *words).out)["rows"]

    models = "matzov", "core-svp"
    apart = [row for n in (512, 1024) for m in models for row in rows("-n", n, "--cost-model", m)]
    together = rows("-n", 512, 1024, "--cost-model", *models)
    assert [
        {key: row[key] for key in one} for row, one in zip(together, apart, strict=True)
    ] == apart
    assert [row["lengths_predicted"] for row in together] == [None] * 4 + [True] * 4
    chosen = cli("table1", "-n", 512, 1024, "--keep-columns", "bits_8", "--format", "csv").out
    assert {row["n"] for row in csv.DictReader(io.StringIO(chosen))} == {"512", "1024"}


def test_a_note_that_holds_for_some_settings_names_them():
    def one(n, model):
        notes = ["Always.", f"Degree {n}."]
        table = Table(f"Bits, n = {n}", [Column("bits")], [{"bits": n}], notes, {"n": n, "q": 7})
        return {"n": n, "model": model, "q": 7}, table.select()

    report = stack([one(n, model) for n in (2, 4) for model in "ab"])
    (table,) = report.tables
    assert [column.key for column in table.columns] == ["n", "model", "bits"]
    assert table.notes == ["Always.", "For n = 2: Degree 2.", "For n = 4: Degree 4."]
    assert (table.title, report.data.facts) == ("Bits", {"q": 7})


def test_each_answer_of_a_stack_keeps_its_own_set_and_latex_names_no_option(cli):
    line = [
        "solve",
        "--bits",
        "120",
        "--sigma",
        "163",
        "--falcon-verifier",
        "--cost-model",
        "matzov",
        "core-svp",
    ]
    commands = [text for text in cli(*line).out.splitlines() if text.startswith("lazyfalcon")]
    rows = json.loads(cli(*line, "--format", "json").out)["rows"]
    assert [row["cost_model"] for row in rows] == ["matzov", "core-svp"]
    assert [text.split()[3] for text in commands] == [r["scheme"] for r in rows if r["reached"]]
    source = cli(*line, "--format", "latex").out
    assert r"\begin{tabular}" in source and "details" not in source


def test_bare_tabulars_say_whose_figures_they_hold(cli):
    def bare(line):
        source = cli(*line.split(), "--format", "latex", "--bare").out
        return "".join(text for text in source.splitlines() if not text.startswith("%"))

    assert "paper's $Q=8$" in bare("sweep --sigma 215 -Q 8 --keep-columns sigma paper_bits_8")
    assert "quoted" in bare("compare --scheme falcon-8 --seconds 0 --keep-tables 5")


def test_a_title_tells_only_of_the_columns_that_are_left():
    (table,) = table1(renyi.table1([215])).select(columns=["sigma", "corrected_bits_8"]).tables
    assert "as published" not in table.title and "not peer reviewed" in " ".join(table.notes)


def test_a_stack_marks_the_answer_that_missed(cli):
    line = "solve --bits 120 --sigma 163 --cost-model matzov core-svp-quantum"
    title, *lines = cli(*line.split()).out.splitlines()
    rows = [text for text in lines if text.startswith(("matzov  ", "core-svp-quantum  "))]
    assert title and ["missed" in row for row in rows[:2]] == [False, True]
