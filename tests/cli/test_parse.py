import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from labelparse.cli import app
from labelparse.replies import label_rows
from labelparse.replies.formats.table_files import read_rows
from tests.helpers.saved import fields, needs_arrow, read, save

LABELS = ("--labels", "World,Sports")
COMMAND = [sys.executable, "-m", "labelparse", "parse", *LABELS]
ROWS = [
    {"id": "01", "output": "Not World; it is Sports.", "note": 'é, "x"\ny'},
    {"id": "02", "output": "", "note": "NA"},
]


def parse(*arguments, input=None):
    result = CliRunner().invoke(app, ["parse", *map(str, arguments)], input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(*arguments, input=None):
    return [json.loads(line) for line in parse(*arguments, input=input).splitlines()]


def test_every_other_column_is_kept(tmp_path):
    extra = {"big": 2**70, "nested": {"a": [1.5, None]}, "half": "\ud83d", "shots": "many", "gold": 7}
    assert rows(save(tmp_path / "a.jsonl", [ROWS[0], ROWS[1] | extra]), *LABELS) == [
        ROWS[0] | {"label": "Sports", "reason": None},
        ROWS[1] | extra | {"label": None, "reason": "empty"},
    ]


@pytest.mark.parametrize("name", ["b.csv", "b.tsv", "b.json", "b.jsonl.gz", needs_arrow("b.parquet"), "b.xlsx"])
def test_each_output_format_holds_every_cell(tmp_path, name):
    odd = "a\x1b_x0041_\r\nb"
    source = save(tmp_path / "a.jsonl", [ROWS[0] | {"mixed": 1}, ROWS[1] | {"mixed": "x", "late": odd}])
    parse(source, *LABELS, "-o", tmp_path / name)
    first, second = read_rows(tmp_path / name)
    assert first.items() >= (ROWS[0] | {"label": "Sports"}).items()
    assert (second["id"], second["note"], second["late"], second["reason"]) == ("02", "NA", odd, "empty")


def test_csv_gives_csv_whose_cells_are_no_formulas(tmp_path):
    text = parse(save(tmp_path / "a.csv", "Response;n\n=1+1;-2\nworld;3\n"), *LABELS, "--parser", "exact")
    assert list(csv.reader(io.StringIO(text))) == [
        ["Response", "n", "label", "reason"],
        ["'=1+1", "-2", "", "no-answer"],
        ["world", "3", "World", ""],
    ]


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        ("Sports, I think\n\nResponse:\nWorld\n", [], ["Sports", None, None, "World"]),
        ('{"output": "Sports"}\n{"output": "World"}\n', [], ["Sports", "World"]),
        ('[\n{"output": "Sports"}]', [], ["Sports"]),
        ("id,output\n1,Sports\n", ["--format", "jsonl"], ["Sports"]),
        ('{"topic": "World"}\n', ["--from", "lines", "--field", "topic"], ["World"]),
        ("Not World.\nAnswer: Sports\n", ["--from", "text"], ["Sports"]),
        ("Not World, but Sports", ["--parser", "regex"], ["World"]),
        ('{"custom_id": "a", "result": {"type": "succeeded", "message": {"content": "World"}}}', [], ["World"]),
        ("", [], []),
    ],
)
def test_standard_input(text, options, labels):
    assert [row["label"] for row in rows(*LABELS, *options, input=text)] == labels


@pytest.mark.slow
def test_each_line_is_answered_before_the_next_is_read():
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for label in ("Sports", "World"):
            print(label, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["label"] == label
    assert process.returncode == 0


def test_explain_and_aliases(tmp_path):
    labels = save(tmp_path / "labels.txt", "World: Abroad\nSports\n")
    (row,) = rows("--labels-file", labels, "--explain", input="The answer is Abroad.")
    assert (row["label"], row["layer"], row["output"][row["start"] : row["end"]]) == ("World", "verdict", "Abroad")


def test_rows_own_options_finish_reasons_and_failures(tmp_path):
    options = {"options": ["Paris", "Rome"]}
    source = [{"output": "Rome"}, {"output": "Let me think about", "finish_reason": "length"}, {"error": "timeout"}]
    labelled = rows(save(tmp_path / "a.jsonl", [row | options for row in source]))
    assert [(row["label"], row["reason"]) for row in labelled] == [("B", None), (None, "truncated"), (None, "failed")]


def test_a_column_named_label_is_kept(tmp_path):
    source = save(tmp_path / "a.jsonl", [{"output": "Sports", "label": each} for each in ("World", "Sports")])
    assert rows(source)[0] == {"output": "Sports", "label": "World", "parsed_label": "Sports", "parsed_reason": None}
    late = save(tmp_path / "b.jsonl", [{"output": "x"}] * 600 + [{"output": "x", "reason": "mine"}])
    with pytest.raises(ValueError, match="'reason' already"):
        parse(late, *LABELS)
    assert rows(late, *LABELS, "--prefix", "new_")[-1]["reason"] == "mine"


@pytest.mark.parametrize("name", ["b.csv", needs_arrow("b.parquet")])
def test_the_output_read_back_has_its_readings_and_no_false_gold(tmp_path, name):
    source = save(tmp_path / "a.jsonl", [ROWS[0] | {"reading": None}, ROWS[1]])
    parse(source, *LABELS, "-o", tmp_path / name)
    assert fields(read(tmp_path / name, labels=["World", "Sports"]), "gold", "read") == [(None, True), (None, False)]


@pytest.mark.slow
def test_a_bad_row_leaves_no_output(tmp_path):
    source = save(tmp_path / "a.jsonl", '{"output": "World"}\n' * 3000 + "{")
    done = subprocess.run([*COMMAND, source, "-o", tmp_path / "b.jsonl"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "line 3001" in done.stderr) == (2, 1, True)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.slow
def test_the_input_is_not_overwritten(tmp_path):
    source = save(tmp_path / "a.jsonl", ROWS)
    before = source.read_bytes()
    for target in (source, tmp_path):
        with pytest.raises(ValueError, match="among the inputs"):
            parse(source, *LABELS, "-o", target)
    with source.open() as file:
        assert subprocess.run([*COMMAND, "-o", source], stdin=file, capture_output=True).returncode == 2
    assert source.read_bytes() == before


def test_a_cell_too_long_for_xlsx_is_not_cut(tmp_path):
    with pytest.raises(ValueError, match="past xlsx's limits"):
        parse(*LABELS, "-o", tmp_path / "a.xlsx", input="a" * 40_000)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def folder(tmp_path):
    for model in "ab":
        frame = pd.DataFrame({"output": [f"Answer: {label}, {n}" for n in range(9) for label in ("World", "Sports")]})
        save(tmp_path / "in" / model / "run.csv", frame.to_csv(index=False))
    return tmp_path / "in"


def test_a_folder_gives_a_file_per_input_or_one_that_names_the_models(folder):
    parse(folder, *LABELS, "-o", f"{folder.parent}/out/")
    apart = [row for model in "ab" for row in read_rows(folder.parent / "out" / model / "run.csv")]
    assert apart == list(csv.DictReader(io.StringIO(parse(folder, *LABELS))))
    assert [(row["model"], row["label"]) for row in apart[17:19]] == [("a", "Sports"), ("b", "World")]


@pytest.mark.slow
def test_a_cluster_gives_the_same_rows_in_the_same_order(folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(label_rows, "BATCH_REPLIES", 2)
    alone = parse(folder, *LABELS)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        monkeypatch.chdir(folder.parent)
        assert parse("in", *LABELS, "--scheduler", cluster.scheduler_address) == alone
        parse("in", *LABELS, "--scheduler", cluster.scheduler_address, "-o", "out/")
    assert parse("out", *LABELS, "--prefix", "again_").count("Sports,,Sports") == 18


def test_no_file_in_an_input_folder_is_overwritten(folder):
    beside = save(folder / "a" / "settings.json", {"seed": 1})
    with pytest.raises(ValueError, match="among the inputs"):
        parse(folder, *LABELS, "-o", beside)


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit of 10,000,000 characters"):
        parse(*LABELS, "--from", "text", input="a" * 10_000_001)


@pytest.mark.slow
def test_a_column_name_that_parquet_cannot_hold(tmp_path):
    pytest.importorskip("pyarrow")
    with pytest.raises(ValueError, match="half of a character"):
        parse(save(tmp_path / "a.jsonl", [{"output": "x", "\ud83d": 1}]), *LABELS, "-o", tmp_path / "a.parquet")


def test_confidence_is_shown_and_can_be_required():
    reply = "World news, perhaps, though it could be about Sports"
    (row,) = rows(*LABELS, "--explain", input="I would say that the answer is Sports.")
    assert 0.5 < row["confidence"] <= 1
    (strict,) = rows(*LABELS, "--explain", "--min-confidence", 1, input=reply)
    assert strict["label"] is None
    with pytest.raises(ValueError, match="needs the default parser"):
        parse(*LABELS, "--parser", "exact", "--min-confidence", 0.5, input=reply)


def test_several_labels_a_reply():
    assert [row["label"] for row in rows(*LABELS, "--multiple", input="Sports, World\nSports\n")] == [
        ["World", "Sports"],
        ["Sports"],
    ]


def test_labels_that_are_fractions(tmp_path):
    source = save(tmp_path / "a.jsonl", [{"output": each, "gold": each} for each in (0.0, 0.5, 1.0)])
    for options in ([], ["--labels", "0.0,0.5,1.0"], ["--labels-file", save(tmp_path / "b.json", [0.0, 0.5, 1.0])]):
        assert [row["label"] for row in rows(source, "--parser", "exact", *options)] == ["0.0", "0.5", "1.0"]


def test_a_column_for_each_model_gives_a_row_for_each_reply(tmp_path):
    source = save(tmp_path / "a.jsonl", [{"id": 1, "out": {"gpt-4": "Sports", "llama": "World"}}])
    assert [(row["id"], row["model"], row["output"], row["label"]) for row in rows(source, *LABELS)] == [
        (1, "gpt-4", "Sports", "Sports"),
        (1, "llama", "World", "World"),
    ]


def test_a_filled_sheet_is_not_overwritten(tmp_path):
    sheet = save(tmp_path / "sheet.csv", "reply,reading,reply_id\nSports!,Sports,r1-0\n")
    with pytest.raises(ValueError, match="filled annotation sheet"):
        parse(*LABELS, "-o", sheet, input="World")
    earlier = save(tmp_path / "b.csv", "output,reading\nx,World\n")
    parse(*LABELS, "-o", earlier, input="World")
    assert next(read_rows(earlier))["label"] == "World"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_filled_sheet_that_excel_saved_in_another_encoding_is_not_overwritten(tmp_path, encoding):
    sheet = save(tmp_path / "sheet.csv", "reply,reading,reply_id\nSports é,Sports,r1-0\n".encode(encoding))
    with pytest.raises(ValueError, match="filled annotation sheet"):
        parse(*LABELS, "-o", sheet, input="World")


def test_a_file_per_input_replaces_no_other_file_in_the_input_folder(folder):
    save(folder / "a" / "run.json", {"seed": 1})
    with pytest.raises(ValueError, match="among the inputs"):
        parse(folder, *LABELS, "-o", folder, "--format", "json")


def test_an_archive_gives_a_file_per_member_and_is_not_overwritten(folder):
    archive = Path(shutil.make_archive(folder, "zip", folder))
    parse(archive, *LABELS, "-o", f"{folder.parent}/out/")
    assert [len(list(read_rows(folder.parent / "out" / model / "run.csv"))) for model in "ab"] == [18, 18]
    with pytest.raises(ValueError, match="among the inputs"):
        parse(archive, *LABELS, "-o", archive)


def test_skipped_rows_are_counted_wherever_the_rows_go(tmp_path):
    text = "id,output\n1,World\n,\n2,Sports\n"
    for arguments in ([], [save(tmp_path / "a.csv", text), "-o", f"{tmp_path}/out/"]):
        done = CliRunner().invoke(app, ["parse", *LABELS, *map(str, arguments)], input=text)
        assert "Skipped 1 row: an empty row" in done.stderr


def test_xlsx_keeps_every_digit(tmp_path):
    parse(save(tmp_path / "a.jsonl", [ROWS[0] | {"p": 0.1 + 0.2}]), *LABELS, "-o", tmp_path / "a.xlsx")
    assert next(read_rows(tmp_path / "a.xlsx"))["p"] == 0.1 + 0.2


@pytest.mark.slow
def test_parquet_keeps_times_whole(tmp_path):
    pytest.importorskip("pyarrow")
    times = {"at": pd.Timestamp("2024-01-01 00:00:00.123456789", tz="UTC"), "took": pd.Timedelta(5)}
    pd.DataFrame([ROWS[0] | times]).to_parquet(tmp_path / "a.parquet")
    parse(tmp_path / "a.parquet", *LABELS, "-o", tmp_path / "b.parquet")
    assert next(read_rows(tmp_path / "b.parquet")).items() >= times.items()
    # A spreadsheet's midnight is read as a date.
    frame = pd.DataFrame(ROWS).assign(at=pd.to_datetime(["2024-01-01 00:00", "2024-01-01 05:06"]))
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    parse(tmp_path / "a.xlsx", *LABELS, "-o", tmp_path / "c.parquet")
    assert [row["at"] for row in read_rows(tmp_path / "c.parquet")] == ["2024-01-01", "2024-01-01 05:06:00"]


def test_cells_that_hold_python_are_written_as_they_were_read(tmp_path):
    source = save(tmp_path / "a.csv", "output,options\nA,\"['Paris', 'Rome']\"\nB,['Oslo' 'Bern']\n")
    assert [(row["options"], row["label"]) for row in rows(source, "--format", "jsonl")] == [
        ("['Paris', 'Rome']", "A"),
        ("['Oslo' 'Bern']", "B"),
    ]


def test_a_later_row_with_several_replies_keeps_their_numbers(tmp_path):
    source = save(tmp_path / "a.csv", "id,output\n1,['World']\n2,\"['World', 'Sports']\"\n")
    assert [row["repeat"] for row in csv.DictReader(io.StringIO(parse(source, *LABELS)))] == ["", "0", "1"]
