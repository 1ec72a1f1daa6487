import openpyxl
import pandas as pd
import pytest

from labelparse import bench
from labelparse.replies import ReadSettings, partitions
from labelparse.replies.annotation import reply_id
from labelparse.replies.formats.table_files import read_rows
from labelparse.replies.reply import Reply
from tests.helpers.annotated import draw, fill, made_replies, rows_of, run, write

LABELS = ["World", "Sports"]
SPLIT, FORMULA, LONG = "Not World; it is Sports.", "=1+1", "hmm " * 20_000
REPLIES = [FORMULA] * 2 + [SPLIT] * 3 + [LONG] + [f"Answer: World\n\nItem {n}" for n in range(10)]


@pytest.fixture
def replies(tmp_path):
    return write(tmp_path / "replies.jsonl", [{"output": text} for text in REPLIES] + [{"error": "timeout"}])


def sheet(replies, name, *options):
    path = replies.with_name(name)
    return path, run("sheet", replies, "-o", path, "--labels", ",".join(LABELS), *options).stderr


def annotations(replies, sheets, labels=LABELS):
    parts = partitions(replies, ReadSettings(labels, readings=sheets))
    return [(reply.output, reply.reading) for part in parts for reply in part if reply.read]


def type_in(path, readings):
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    frame["reading"] = frame["reply"].map(readings)
    # Sorted, with another separator, and with the text spoilt, as a spreadsheet may leave it.
    frame.assign(reply="#NAME?")[::-1].to_csv(path, sep=";", index=False)


def test_a_sheet_has_100_rows_and_no_answers(tmp_path):
    rows = rows_of(draw(tmp_path, made_replies()[0]))
    assert len(rows) == 100
    assert list(rows[0]) == ["reply", "reading", "labels", "count", "chosen", "reply_id", "sampling"]
    assert {row["reading"] for row in rows} == {""}


def test_a_repeated_reply_is_one_row_and_text_stays_text(replies):
    path, said = sheet(replies, "sheet.csv")
    counts = {row["reply"]: row["count"] for row in read_rows(path)}
    assert (len(counts), counts[SPLIT], counts[f"'{FORMULA}"]) == (13, "3", "2")
    assert any("characters left out" in text for text in counts)
    assert "16 of 16 replies" in said


@pytest.mark.parametrize(
    ("options", "doubtful", "others"),
    [(["--most", 2, "--sample", 4], 2, 4), (["--most", 1, "--size", 6], 1, 5), (["--sample", 0], 3, 0)],
)
def test_limits_on_doubtful_and_other_replies(replies, options, doubtful, others):
    chosen = [row["chosen"] for row in read_rows(sheet(replies, "sheet.csv", *options)[0])]
    assert (chosen.count("doubtful"), chosen.count("sample")) == (doubtful, others)


def test_a_sheet_that_gives_some_replies_no_chance_is_no_sample(replies):
    path, said = sheet(replies, "sheet.csv", "--most", 0, "--sample", 5)
    assert {row["sampling"] for row in read_rows(path)} == {""}
    assert "count only for themselves" in said


def test_the_sample_follows_the_seed_and_not_the_rows_order(tmp_path):
    frame = pd.concat([made_replies(40, model=name)[0] for name in "ab"])
    first, again, other = (
        draw(tmp_path, rows, "--seed", seed, "--size", 10).read_bytes()
        for rows, seed in [(frame, 0), (frame[::-1], 0), (frame, 1)]
    )
    assert first == again != other


@pytest.mark.parametrize("own", ["function", "column"])
def test_replies_on_which_the_users_parser_differs_are_drawn_more_often(tmp_path, own):
    frame, _ = made_replies(400)
    differs = frame["output"].str.endswith("7")
    options = ["--parser", f"{tmp_path / 'mine.py'}:extract"]
    (tmp_path / "mine.py").write_text("def extract(r, labels):\n    return None if r[-1] == '7' else r.split()[1]")
    if own == "column":
        frame["prediction"], options = frame["output"].str.split().str[1].mask(differs, "none"), []
    drawn = [row["reply"][-1] for row in rows_of(draw(tmp_path, frame, *options))]
    assert drawn.count("7") == pytest.approx(22, abs=1)  # They are a tenth of the replies.


def test_a_partly_filled_sheet_is_read_back(replies):
    path, _ = sheet(replies, "sheet.csv")
    type_in(path, {SPLIT: " sports", f"'{FORMULA}": "no label"})
    assert annotations(replies, path, LABELS[::-1]) == [(FORMULA, None)] * 2 + [(SPLIT, "Sports")] * 3


def test_a_spreadsheet_holds_text_and_is_read_back(replies):
    path, _ = sheet(replies, "sheet.xlsx")
    book = openpyxl.load_workbook(path)
    (row,) = (row for row in book.active.iter_rows() if row[0].value == FORMULA)
    assert row[0].data_type == "s"
    row[1].value = "⊥"
    book.save(path)
    assert annotations(replies, path) == [(FORMULA, None)] * 2


def test_a_filled_sheet_is_never_overwritten_and_can_be_extended(tmp_path):
    frame, truth = made_replies()
    first = fill(draw(tmp_path, frame, "--size", 20, "--seed", 7), truth)
    with pytest.raises(ValueError, match="holds readings"):
        draw(tmp_path, frame)
    later = rows_of(draw(tmp_path, frame, "--size", 30, "--readings", first, name="later.jsonl"))
    at_once = rows_of(draw(tmp_path, frame, "--size", 50, "--seed", 7, name="all.jsonl"))
    assert [row["sampling"] for row in later] == [row["sampling"] for row in at_once]
    assert [row["reading"] for row in later] == [row["reading"] for row in rows_of(first)] + [""] * 30


def test_a_bare_key_is_annotated_once_for_all_questions(tmp_path):
    outputs = ["Answer: B"] * 4 + ["the second"] * 2
    rows = [{"output": text, "options": {"A": f"cat {n}", "B": f"dog {n}"}} for n, text in enumerate(outputs)]
    path = fill(draw(tmp_path, pd.DataFrame(rows)), dict.fromkeys(outputs, "B"))
    assert sorted((row["count"], row["labels"]) for row in rows_of(path)) == [
        (1, "A: cat 4\nB: dog 4"),
        (1, "A: cat 5\nB: dog 5"),
        (4, "A | B"),
    ]
    assert len(annotations(tmp_path / "replies.jsonl", path, None)) == 6


def test_several_labels_a_reply(tmp_path):
    typed = {"x": "sports, World", "y": ["Sports"], "z": "none", "w": "⊥", "v": []}
    frame = pd.DataFrame({"output": list(typed), "gold": [LABELS] * 5})
    path = fill(draw(tmp_path, frame, "--labels", ",".join(LABELS)), typed)
    expected = {"x": ("World", "Sports"), "y": ("Sports",), "z": (), "w": None, "v": ()}
    assert dict(annotations(tmp_path / "replies.jsonl", path)) == expected
    later = draw(tmp_path, frame, "--labels", ",".join(LABELS), "--readings", path, name="later.csv")
    assert dict(annotations(tmp_path / "replies.jsonl", later)) == expected


def test_a_sheet_that_does_not_fit(replies):
    path, _ = sheet(replies, "sheet.csv")
    type_in(path, {SPLIT: "Arts"})
    with pytest.raises(ValueError, match=r"sheet.csv, row \d+: the reading 'Arts'"):
        annotations(replies, path)
    with pytest.raises(ValueError, match="made with other labels"):
        annotations(replies, path, [*LABELS, "Arts"])


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("sheet.jsonl", [], "has no rows"),
        ("sheet.jsonl", [{"reading": "World"}], "no column 'reply_id'"),
        ("sheet.jsonl", [{"reply_id": "r1-0", "sampling": "0,25"}], "row 1: the column 'sampling'"),
        ("sheet.jsonl", [{"reply_id": "r1-0", "reading": each} for each in LABELS], "another reading"),
        ("review.html", [], "press Save"),
    ],
)
def test_what_is_no_sheet_is_refused(replies, name, rows, message):
    with pytest.raises(ValueError, match=message):
        bench(replies, labels=LABELS, readings=write(replies.with_name(name), rows))


def test_ids_stay_the_same_in_every_release():
    assert reply_id(Reply("None", ("World", "Business", "Sports"))) == "r1-240e9ccd9a803f65"


def test_the_advised_size_counts_the_rows_that_are_annotated(tmp_path):
    rows = [{"model": model, "output": f"Answer: World\n\n{model} {n}"} for model in "abc" for n in range(100)]
    replies = write(tmp_path / "replies.jsonl", rows)
    first, said = sheet(replies, "first.csv", "--size", "40")
    assert "use --size 90," in said
    pd.read_csv(first).assign(reading="World").to_csv(first, index=False)
    _, said = sheet(replies, "more.csv", "--readings", first, "--size", "10")
    assert "use --size 50," in said
