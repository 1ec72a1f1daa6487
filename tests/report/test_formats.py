import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from labelparse import Parser, bench
from labelparse.report.export.latex import prose
from labelparse.report.export.paper import _markdown
from labelparse.report.report import FORMATS
from labelparse.report.tables.catalog import TABLES
from tests.helpers.made import LABELS, cell

ROOT = Path(__file__).parents[2]
SWEEP_TABLES = [
    "scores",
    "per_class",
    "confusion",
    "comparisons",
    "spreads",
    "variance",
    "ranks",
    "pairs",
    "flips",
    "regimes",
    "distributions",
]
NAMES = [
    "=1+1",
    "[bold]x[/bold] :smile:",
    "\x1b[2J<b>y</b>",
    "a|b *c* www.example.com\n# d",
    r"\relax 100% $\frac$ _&#{^~",
]


def widest(text):
    """The signature is left to the terminal to wrap, so that it can be copied."""
    return max(cell_len(line) for line in text.splitlines() if not line.startswith("Signature: "))


@pytest.fixture(scope="module")
def report():
    cells = [
        cell(40, 0.9 - n / 10, 0.6 - n * 0.15, model=name, shots=k) for n, name in enumerate(NAMES) for k in (0, 1)
    ]
    return bench([row | {"task": "../<i>t</i>"} for rows in cells for row in rows], labels=LABELS)


def test_csv_has_a_row_for_each_cell_and_parser(report):
    rows = list(csv.DictReader(io.StringIO(report.render("csv"))))
    assert len(rows) == len(NAMES) * 2 * 6
    fixed = "task model shots condition parser n pfr accuracy f1 f1_low f1_high metric bias"
    assert set(fixed.split()) <= rows[0].keys()
    exact, default = rows[0], rows[5]
    assert (exact["model"], exact["shots"], exact["pfr"], exact["accuracy_bias"]) == ("'=1+1", "0", "0.6", "-0.6")
    assert (default["bias"], default["read"]) == ("", "0.0")


def test_json_holds_every_table_with_names_as_written(report):
    document = json.loads(report.render("json"), parse_constant=pytest.fail)
    assert all(len(document[table]) == len(getattr(report, table)) > 0 for table in SWEEP_TABLES)
    assert {row["model"] for row in document["scores"]} == set(NAMES)


@pytest.mark.parametrize("format", FORMATS)
def test_every_output_carries_the_signature_and_no_control_codes(report, format):
    for table in [None, *SWEEP_TABLES]:
        text = report.render(format, table)
        assert Parser(LABELS).signature in text or format == "latex"
        assert Parser(LABELS).signature.rpartition(":")[2] in text
        assert "\x1b" not in text


def test_many_long_names_still_fit_80_columns():
    parsers = {f"{'解析' * 6 * size}-{size}": lambda reply, labels: None for size in range(1, 5)}
    text = bench(cell(model="m" * 200), parsers=parsers).render(full=True)
    assert widest(text) <= 80
    assert text.count("100%") >= 4


def test_markdown_shows_names_as_text(report):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(report.render("markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert [child.content for child in inline if child.type != "text"] == [Parser(LABELS).signature]
    assert {NAMES[1], NAMES[3].replace("\n", r"\n"), NAMES[4]} <= {child.content for child in inline}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("points", [10, 11])
def test_latex_compiles_and_fits_the_page(report, tmp_path, points):
    parsers = {f"{'WM' * 9}_{number}": Parser(LABELS) for number in range(8)}
    rows = [row | {"reading": "World"} for k in (0, 9) for row in cell(40, 0.5, 0.5, shots=k, model="org/" + "m" * 90)]
    reports = report, bench(rows, labels=LABELS, parsers=parsers), bench(ROOT / "corpus/prompts/controls")
    body = "".join(each.render("latex", table) for each in reports for table in [None, *SWEEP_TABLES[3:]])
    body += "".join(report.render("latex", table) for table in SWEEP_TABLES[:3])
    opening = rf"\documentclass[{points}pt]{{article}}\usepackage{{booktabs,longtable}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(opening + body + r"\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-800:]
    assert not re.findall(rb"Overfull .hbox.*", done.stdout)


@pytest.mark.slow
def test_a_worth_study_gives_one_verdict_on_its_examples():
    report = bench(ROOT / "corpus/prompts/worth")
    assert len(report.comparisons) == len(report.worth) > 0
    assert "Against 0 shots" not in report.render(full=True)
    assert "Against the baseline" not in report.to_html()


def test_columns_that_do_not_fit_go_on_in_another_table():
    parsers = {f"parser{number}": Parser(LABELS) for number in range(12)}
    text = bench(cell(), labels=LABELS, parsers=parsers).render("latex", "overview")
    assert "Further columns" in text
    assert set(parsers) <= set(re.findall(r"\w+", text))


@pytest.mark.slow
@pytest.mark.parametrize(("format", "magic"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_plots_are_written_inside_their_folder(report, tmp_path, format, magic):
    paths = report.save_plots(tmp_path, format)
    assert [path.name for path in paths] == [f"i-t-i-{name}.{format}" for name in ("scores", "bias", "ranks")]
    assert all(path.parent == tmp_path and path.read_bytes().startswith(magic) for path in paths)


def test_a_notebook_shows_the_page_in_a_frame(report):
    html = report._repr_html_()
    assert html.startswith('<iframe sandbox="allow-scripts allow-downloads" ')
    assert html.count("<") == 2


@pytest.mark.parametrize("options", [{}, {"full": True}, *({"table": table} for table in ("overview", *SWEEP_TABLES))])
def test_the_terminal_fits_80_columns_and_shows_names_as_text(report, options):
    text = report.render(**options)
    assert widest(text) <= 80
    assert "[bold]" in text or options == {"table": "variance"}


def test_a_table_in_the_terminal_has_every_row():
    text = bench(cell(40, 0.9, model="a") + cell(40, 0.2, model="b"), labels=LABELS).render(table="ranks")
    assert len(re.findall(r"^ +(?:[ab] +)?[a-z]+ +[12] +[12] +[12]$", text, re.MULTILINE)) == 12


def test_an_unknown_table_is_refused_with_the_known_ones(report):
    with pytest.raises(ValueError, match="no table 'rank'; the tables are overview, scores"):
        report.render(table="rank")
    assert not hasattr(report, "rank")


def test_the_manual_lists_every_table():
    manual = (ROOT / "docs/report.md").read_text(encoding="utf-8")
    assert [table for table in TABLES if f"`{table}`" not in manual] == []


@pytest.mark.parametrize("name", ["1. first", "20) second"])
def test_markdown_escapes_a_number_only_where_it_would_start_a_list(name):
    assert _markdown(name) == re.sub("[.)]", r"\\\g<0>", name)
    assert _markdown("Version 0.4.0. It gains (0.1 F1) here.") == "Version 0.4.0. It gains (0.1 F1) here."


def test_latex_breaks_no_word_of_a_sentence():
    latex = bench(cell(40, 0.5, 0.5, model="m"), labels=LABELS).render("latex")
    assert r"\caption{\raggedright Leaderboard. Scores" in latex
    sentence = "We used prediction-powered inference (Angelopoulos et al., 2023) for classification."
    assert prose(sentence) == sentence
    assert r"\allowbreak" in prose("meta-llama/Llama-4-Scout-17B-16E-Instruct")
