import csv
import gzip
import io
import json
import random
import sqlite3
import sys
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference

from labelparse.replies.formats import text
from labelparse.replies.formats.csv import delimited_rows
from labelparse.replies.formats.scan import Scan, Shard
from labelparse.replies.formats.table_files import read_rows
from tests.helpers.saved import fields, needs_arrow, read, save

ROWS = [
    {"id": "1", "shots": 0, "output": "Sports, I think", "gold": "Sports"},
    {"id": "2", "shots": 2, "output": 'It is "World";\nnews é', "gold": "World"},
    {"id": "3", "shots": 0, "output": "None", "gold": "World"},
]
EXPECTED = [tuple(row.values()) for row in ROWS]


def as_csv(separator=",", **options):
    return pd.DataFrame(ROWS).to_csv(index=False, sep=separator, **options)


def loaded(source):
    return fields(read(source), "item", "shots", "output", "gold")


CLEAN = as_csv()
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "clean.csv": CLEAN,
    "capitals.CSV": f"{HEADER.upper()}\n{BODY}",
    "zipped.csv.gz": CLEAN,
    "marked.csv": "\ufeff" + CLEAN,
    "semicolons.csv": as_csv(";"),
    "tabs.csv": as_csv("\t"),
    "tabs.tsv": as_csv("\t"),
    "bars.txt": as_csv("|"),
    "windows.csv": as_csv(lineterminator="\r\n"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "spaced.csv": as_csv("~", quoting=csv.QUOTE_ALL).replace("~", ", "),
    "title.csv": "Model output\n\n" + CLEAN,
    "padded title.csv": "Output,,,\n,,,\n" + CLEAN,
    "details.csv": "Model,gpt\nOutput,March\n" + CLEAN,
    "sep.csv": "sep=;\n" + as_csv(";"),
    "empty rows.csv": f"{HEADER}\n\n  \n{BODY},,,\n\n",
    "header again.csv": CLEAN + HEADER,
    "total.csv": CLEAN + "Total,2,,\n",
    "total and mean.csv": CLEAN + "Total:,2,,\n\nAverage,0.7,,\n",
    "subtotals.csv": f"{HEADER}\nTotal,0,,\n{BODY}Total,2,,\n",
    "units.csv": f"{HEADER}\n-,examples,,\n{BODY}",
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "unnamed columns.csv": as_csv(lineterminator="\r\n").replace("\r", "," * 16_380),
    "floats.csv": CLEAN.replace("1,0,", "1.0,0.0,"),
    "index.csv": pd.DataFrame(ROWS).to_csv(),
    "lines.jsonl": ROWS,
    "lines.jsonl.gz": ROWS,
    "marked.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)),
    "joined.jsonl": "".join(f"\ufeff{json.dumps(row)}\n" for row in ROWS),
    "nan.jsonl": [row | {"score": float("nan"), "note": "\ud83d"} for row in ROWS],
    "array.jsonl": json.dumps(ROWS, indent=1),
    "lines.json": "\n".join(map(json.dumps, ROWS)),
    "indented lines.json": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "array.json": ROWS,
    "wrapped.json": {"seed": 1, "tags": ["a"], "data": ROWS, "after": {}},
    "by id.json": {row["id"]: {k: v for k, v in row.items() if k != "id"} for row in ROWS},
    "lists.json": pd.DataFrame(ROWS).to_dict("list"),
    **{f"{o}.json": pd.DataFrame(ROWS).to_json(orient=o) for o in ("columns", "index", "split", "table")},
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    assert loaded(save(tmp_path / name, SAVED[name])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "replies"),
    [
        ("```csv\noutput\na\nb\n```\n", ["a", "b"]),
        ("output\na\n```\n", ["a", "```"]),
        ("| id | output |\n|---|:-:|\n| 1 | a |\n", [" a "]),
        ("output,error\n---,\na,\n", ["---", "a"]),
        ("output,seconds\n,s\na,1.5\n", ["a"]),
        ("output,seconds\n,0.2\na,1.5\n", ["", "a"]),
        ("output,error\nI cannot tell,\n3,\n", ["I cannot tell", "3"]),
        ("output,shots\na,2\nTotal,2\n", ["a"]),
        ("output,gold\nGood,4\nAverage,3\n", ["Good", "Average"]),
        ("output,note,gold\nAverage,,3\nGood,,4\nAverage,,3\n", ["Average", "Good", "Average"]),
        ("task,output,gold,error\nsum,3,3,\nadd,4,4,\nsum,,5,\n", ["3", "4", ""]),
        ("task,output,gold,error\ntotal,3,3,\ntotal,,5,\n", ["3", ""]),
    ],
)
def test_fences_units_and_totals_are_passed_over_and_replies_like_them_are_not(tmp_path, content, replies):
    assert [row["output"] for row in read_rows(save(tmp_path / "a.csv", content), ["output"])] == replies


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.csv", "output\n"),
        ("a.jsonl", '{"output": "a"}\n{"output": "'),
        ("a.txt", "a\n"),
    ],
)
def test_an_endless_line_is_refused_before_its_end(tmp_path, monkeypatch, name, start):
    monkeypatch.setattr(text, "LONGEST_LINE", 1000)
    path = save(tmp_path / name, start.encode() + b"a" * 1_000_000 + b"\xff")
    with pytest.raises(ValueError, match=f"{name}, line 2: .*limit of 1,000 characters"):
        read(path, labels=["a", "b"])


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_spreadsheet_is_found_below_a_title_on_a_later_sheet(tmp_path):
    table = [[], ["Run 4"], [None, *ROWS[0]], *([None, *row.values()] for row in ROWS)]
    replies = read(workbook(tmp_path / "a.xlsx", notes=[["See the next sheet"]], data=table))
    assert fields(replies, "item", "shots", "output", "gold") == EXPECTED
    assert fields(replies, "row") == [4, 5, 6]


def test_a_merged_cell_stands_in_each_of_its_rows(tmp_path):
    table = [[], [None, "model", "output"], [None, "m", "a"], [None, None, "b"], [None, None, "a"]]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=table))
    book["data"].merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    assert fields(read(tmp_path / "a.xlsx", labels=["a", "b"]), "model") == ["m", "m", ""]


def test_each_sheet_of_replies_is_a_run(tmp_path):
    table = [["output", "gold"], ["a", "a"], ["a", "b"]]
    assert fields(read(workbook(tmp_path / "a.xlsx", one=table, two=table)), "model") == ["one", "one", "two", "two"]


def test_a_spreadsheets_error_is_not_an_empty_cell(tmp_path):
    with pytest.raises(ValueError, match="row 2: shots is '#DIV/0!'"):
        read(workbook(tmp_path / "a.xlsx", data=[["output", "shots"], ["a", "#DIV/0!"]]), labels=["a", "b"])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS).set_index("id"),
        pd.DataFrame(ROWS).astype({"gold": "category", "shots": float}),
        ROWS,
    ],
)
def test_tables_in_memory(table):
    assert loaded(table) == EXPECTED


@pytest.mark.slow
def test_arrow_and_parquet(tmp_path):
    pa = pytest.importorskip("pyarrow")
    frame = pd.DataFrame(ROWS)
    tables = frame.convert_dtypes(dtype_backend="pyarrow"), pa.Table.from_pylist(ROWS)
    assert list(map(loaded, (*tables, save(tmp_path / "a.parquet", frame.to_parquet())))) == [EXPECTED] * 3
    with pytest.raises(ValueError, match="not a readable Parquet file"):
        read(save(tmp_path / "b.parquet", "output\na\n"))


def test_parquet_without_its_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r"\[parquet\]"):
        read(save(tmp_path / "a.parquet", "PAR1"))
    save(tmp_path / "b.csv", CLEAN)
    with pytest.raises(ImportError, match=r"\[parquet\]"):
        read(tmp_path)


@pytest.mark.slow
def test_options_in_a_parquet_map(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    options = pa.array([{"A": "Paris", "B": "Rome"}], pa.map_(pa.string(), pa.string()))
    pq.write_table(pa.table({"output": ["B"], "options": options}), tmp_path / "a.parquet")
    assert fields(read(tmp_path / "a.parquet"), "options") == [{"A": "Paris", "B": "Rome"}]


def test_a_frames_missing_values_and_arrays():
    frame = pd.DataFrame({"output": ["a", None], "shots": [1, None], "labels": [np.array(["a", "b"])] * 2})
    assert fields(read(frame), "output", "shots", "labels") == [("a", 1, ("a", "b")), ("", None, ("a", "b"))]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", needs_arrow("a.parquet"), "a.jsonl"])
def test_labels_that_look_like_other_types_stay_as_written(tmp_path, name):
    words = ["01", "NA", "nan", "None", "null", "true"]
    frame, path = pd.DataFrame({"output": words, "gold": words}), tmp_path / name
    if name == "a.jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, {"a.csv": "to_csv", "a.xlsx": "to_excel", "a.parquet": "to_parquet"}[name])(path, index=False)
    assert fields(read(path), "output", "gold", "labels") == [(word, word, tuple(words)) for word in words]


def test_one_column_keeps_commas_leading_spaces_and_empty_replies(tmp_path):
    assert list(read_rows(save(tmp_path / "a.csv", 'output\n a\n""\n\nb\n'))) == [
        {"output": t} for t in (" a", "", "b")
    ]
    unquoted = save(tmp_path / "b.csv", "output\na\nb, I think\nb\n")
    assert fields(read(unquoted, labels=["a", "b"]), "output") == ["a", "b, I think", "b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "has no rows"),
        ("a.csv", "output,gold\n", "has no rows"),
        ("a.csv", "output,gold\na,a\nb,b\nb, I think,b\n", "row 4, at 'b': the header has 2 cells and this row 3"),
        ("a.csv", "gold,output\na,a\nb,It is\nb\n", "row 4, .* must be in quotes"),
        ("a.csv", 'output,gold\na,a\n"b,b\nb,b\n', "must end with one"),
        ("a.csv", "note\n" * 40 + "output,gold\na,a\n", "within the first 40 rows"),
        ("a.csv", "output,output\na,b\n", "could each be the output column"),
        ("a.csv", "output\né\n".encode("cp1252"), "is not UTF-8"),
        ("a.csv", "output\na\n".encode("utf-16"), "is not UTF-8"),
        ("a.jsonl", '{"output": "a"}\n{"output": "b', "line 2: not valid JSON"),
        ("a.jsonl", '{"output": "a"}\n{"output": "b"}{"output": "a"}', "line 2: .*more follows the row"),
        ("a.jsonl", '{"output": "a"}\n[1]\n', "row 2: .* neither a JSON object"),
        ("a.jsonl", '{"output": "a"}\n{"text": "b"}\n', "row 2: it has no 'output'"),
        ("a.jsonl", '{"output": "a"}\n' + "[" * 100_000, "line 2: .*nested too deeply"),
        ("a.json", '[{"output": "a"},\n{"output"', "line 2: .*was it cut off"),
        ("a.jsonl", gzip.compress(b'{"output": "a"}\n' * 99)[:-9], "cut-off gzip"),
        ("a.json", {"columns": ["output"], "data": [1]}, "no column of replies"),
        ("a.db", "output\na\n" * 99, "not a readable SQLite database"),
        ("a.zip", "output\na\n", "damaged or cut-off"),
        ("a.xlsx", "output\na\n", "not a readable spreadsheet"),
        ("a.eval", "output\na\n", "not a readable Inspect log"),
        ("a.jsonl", [{"output": "a" * 10_000_001}], "row 1: the reply has 10,000,001 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(save(tmp_path / name, content), labels=["a", "b"])


@pytest.mark.parametrize("separator", ",;\t|")
def test_any_replies_survive_csv(separator):
    dice = random.Random(0)
    for _ in range(100):
        replies = ["".join(dice.choices('ab ,;\t|"\n\r', k=dice.randrange(8))) for _ in range(dice.randint(1, 8))]
        written = io.StringIO()
        csv.writer(written, delimiter=separator).writerows([("output", "gold"), *((reply, "a") for reply in replies)])
        rows = delimited_rows(io.BytesIO(written.getvalue().encode()), Scan("a.csv", ["output"]))
        assert [row["output"] for _, row in rows] == replies


@pytest.mark.parametrize("count", [0, 1, 6, 7, 23])
def test_shards_hold_each_row_once(count):
    assert sorted(row for place in range(3) for row in Shard(place, 3).take(range(count))) == list(range(count))


def test_a_far_off_cell_does_not_fill_the_memory(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=[[*ROWS[0]], *([*row.values()] for row in ROWS)]))
    book["data"].cell(20_000, 16_000, " ")  # 320 million cells, if the empty ones were held
    book["data"]["C3"] = ROWS[1]["output"].replace("\n", "_x000A_")
    chart = BarChart()
    chart.add_data(Reference(book["data"], 2, 1, 2, 4))
    book.create_chartsheet().add_chart(chart)
    book.save(tmp_path / "a.xlsx")
    assert loaded(tmp_path / "a.xlsx") == EXPECTED


def test_totals_and_stray_quotes_far_down_a_file(tmp_path):
    body = "".join(f"{number}\ta\ta\n" for number in range(700))
    assert (
        len(read(save(tmp_path / "a.tsv", f"id\tgold\toutput\n{body}\t\t\nTotal\t\t\t700\n"), labels=["a", "b"])) == 700
    )
    with pytest.raises(ValueError, match="line 703: stray quotes join several rows"):
        read(save(tmp_path / "b.tsv", f'id\tgold\toutput\n{body}x\ta\t"a\ny\ta\tb"\n'), labels=["a", "b"])


@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "PRAGMA journal_mode = WAL",
        "CREATE TABLE next_run (output, gold)",
        "CREATE VIEW copy AS SELECT * FROM replies",
        "CREATE VIRTUAL TABLE search USING fts5(output); INSERT INTO search SELECT output FROM replies",
        "INSERT INTO replies DEFAULT VALUES",
        "UPDATE replies SET output = CAST(output AS BLOB), gold = CAST(gold AS BLOB)",
    ],
)
def test_a_database_as_people_keep_it_reads_like_a_clean_one(tmp_path, script, gzipped):
    path = tmp_path / "a.db"
    with closing(sqlite3.connect(path)) as database:
        pd.DataFrame(ROWS).to_sql("replies", database, index=False)
        database.executescript(script)
    assert loaded(save(tmp_path / "a.db.gz", path.read_bytes()) if gzipped else path) == EXPECTED


def test_a_worksheet_without_rows_does_not_hide_the_others(tmp_path):
    workbook(tmp_path / "a.xlsx", next_run=[[*ROWS[0]]], data=[[*ROWS[0]], *([*row.values()] for row in ROWS)])
    assert loaded(tmp_path) == EXPECTED


@pytest.mark.slow
def test_ids_that_pandas_saved_in_parquets_metadata(tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame(ROWS).drop(columns="id").set_axis(pd.RangeIndex(1, 4, name="id")).to_parquet(tmp_path / "a.parquet")
    assert loaded(tmp_path / "a.parquet") == EXPECTED


def test_a_frames_empty_row_is_no_reply():
    assert loaded(pd.DataFrame([ROWS[0], {}, *ROWS[1:]])) == EXPECTED


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line", ["[RESPONSE]", "output|gold", "output;gold,output\tgold"])
def test_a_line_within_a_quoted_cell_is_no_header(tmp_path, separator, line):
    rows = [{"ID": f"q{n}", "llm_topic": "World", "trace": f"[PROMPT]\nWhich?\n{line}\nWorld"} for n in range(9)]
    path = save(tmp_path / "a.csv", pd.DataFrame(rows).to_csv(index=False, sep=separator))
    assert list(read_rows(path, ["output", "response"])) == rows


@pytest.mark.parametrize("header", [["id", "intent", "llm_intent"], ["name", "answer", "model", "gpt"]])
def test_a_row_whose_label_is_a_usual_column_name_is_no_header(tmp_path, header):
    first = "123" if header[0] == "id" else "abc"
    table = [[key, *[label] * (len(header) - 1)] for key, label in zip(first, ["ask", "response", "ask"], strict=True)]
    text = pd.DataFrame(table, columns=header).to_csv(index=False)
    for path in (save(tmp_path / "a.csv", text), workbook(tmp_path / "a.xlsx", data=[header, *table])):
        assert [list(row.values()) for row in read_rows(path, ["output", "response"])] == table
