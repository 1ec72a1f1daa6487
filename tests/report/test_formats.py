import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from labelparse import Parser, bench
from labelparse.analysis import designs
from labelparse.report.report import FORMATS
from labelparse.report.tables import TABLES
from tests.analysis.made import LABELS, cell

SWEEP_TABLES = [table for table in TABLES if table not in designs.TABLES]
NAMES = [
    "=1+1",
    "[bold]x[/bold] :smile:",
    "\x1b[2J<b>y</b>",
    "a|b *c* www.example.com\n# d",
    r"\relax 100% $\frac$ _&#{^~",
]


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
    for table in [None] if format == "table" else [None, *SWEEP_TABLES]:
        text = report.render(format, table)
        assert Parser(LABELS).signature.rpartition(":")[2] in text.replace("\n", "")
        assert "read" in text
        assert "\x1b" not in text


def test_the_terminal_leads_with_findings_and_fits_80_columns(report):
    text = report.render()
    assert text.startswith("Findings\n- The parser moves F1 by up to")
    assert max(map(cell_len, text.splitlines())) <= 80
    assert NAMES[1] in text


def test_many_long_names_still_fit_80_columns():
    parsers = {f"{'解析' * 6 * size}-{size}": lambda reply, labels: None for size in range(1, 5)}
    text = bench(cell(model="m" * 200), parsers=parsers).render()
    assert max(map(cell_len, text.splitlines())) <= 80
    assert text.count("100%") >= 4


def test_markdown_shows_names_as_text(report):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(report.render("markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert [child.content for child in inline if child.type != "text"] == [Parser(LABELS).signature]
    assert {NAMES[1], NAMES[3].replace("\n", r"\n"), NAMES[4]} <= {child.content for child in inline}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(report, tmp_path):
    body = "".join(report.render("latex", table) for table in [None, *TABLES])
    source = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}" + body + r"\end{document}"
    (tmp_path / "paper.tex").write_text(source)
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-800:]


@pytest.mark.parametrize(("format", "magic"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_plots_are_written_inside_their_folder(report, tmp_path, format, magic):
    paths = report.save_plots(tmp_path, format)
    assert [path.name for path in paths] == [f"i-t-i-{name}.{format}" for name in ("scores", "bias", "ranks")]
    assert all(path.parent == tmp_path and path.read_bytes().startswith(magic) for path in paths)


def test_a_notebook_shows_the_page_in_a_frame(report):
    html = report._repr_html_()
    assert html.startswith("<iframe sandbox srcdoc=")
    assert html.count("<") == 2


def test_the_manuals_example_runs():
    manual = (Path(__file__).parents[2] / "docs/report.md").read_text(encoding="utf-8")
    names = {}
    exec(manual.split("```python")[1].split("```")[0], names)
    assert (names["result"].accuracy, names["result"].pfr) == (0.5, 0.25)
    assert all(f"`{table}`" in manual for table in TABLES)


@pytest.mark.parametrize(("other", "shown"), [("lab/tiny-2", " tiny-1 "), ("lab/tiny-1", " host/lab/tiny-1 ")])
def test_findings_shorten_a_models_name_only_where_it_stays_unique(other, shown):
    assert shown in bench(cell(wordy=0.5, model="host/lab/tiny-1") + cell(model=other)).findings[0]
