import gzip
import pickle
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from labelparse.replies import ReadSettings, partitions
from labelparse.replies import read as reading
from tests.helpers.saved import SHARED, fields, needs_arrow, read, save

ROWS = [{"output": "yes", "gold": "yes"}, {"output": "no", "gold": "no"}]


def test_files_that_name_no_model_are_named_after_themselves(tmp_path):
    save(tmp_path / "gpt-4.1.jsonl.gz", ROWS)
    save(tmp_path / "llama.csv", "response\nyes\n")
    save(tmp_path / "named.jsonl", [{"output": "no", "model": "mistral"}])
    replies = read(tmp_path)
    assert fields(replies, "model") == ["gpt-4.1", "gpt-4.1", "llama", "mistral"]
    assert set(fields(replies, "labels")) == {("no", "yes")}
    assert set(fields(read(tmp_path, columns={"model": ""}), "model")) == {""}


def test_a_folder_per_model(tmp_path):
    for model in "ab":
        save(tmp_path / model / "out.jsonl", ROWS)
    assert fields(read(tmp_path), "model") == list("aabb")


@pytest.mark.parametrize("name", ["part-{}.jsonl", "part.{}.jsonl", "test-0000{}-of-00011.jsonl", "{}.jsonl"])
def test_the_parts_of_one_table_are_one_model_in_order(tmp_path, name):
    for number in (10, 2):
        save(tmp_path / name.format(number), [row | {"id": number + at} for at, row in enumerate(ROWS)])
    assert fields(read(tmp_path), "model", "item") == [("", item) for item in ("2", "3", "10", "11")]


@pytest.mark.slow
def test_a_table_partitioned_by_pandas_keeps_its_columns(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame([row | {"model": model, "shots": 4} for model in ("org/a", "b") for row in ROWS])
    frame.to_parquet(tmp_path / "t", partition_cols=["model", "shots"])
    assert fields(read(tmp_path / "t"), "model", "shots") == [("b", 4)] * 2 + [("org/a", 4)] * 2


def test_other_files_in_a_folder_are_passed_over_by_name(tmp_path, caplog):
    save(tmp_path / "replies.jsonl", ROWS)
    save(tmp_path / "config.json", {"seed": 1})
    save(tmp_path / "sheet.csv", "reply,reading,reply_id\nyes,,r1-0\n")
    save(tmp_path / ".ipynb_checkpoints" / "replies.jsonl", ROWS)
    save(tmp_path / "README.md", "yes")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert len(read([tmp_path, tmp_path / "replies.jsonl"])) == 2
    assert ["sheet.csv" in caplog.messages[0], "config.json" in caplog.messages[1]] == [True, True]


def test_nothing_to_read(tmp_path):
    for source, message in (
        (tmp_path, "holds no replies"),
        (tmp_path / "a.csv", "does not exist"),
        (3, "not from int"),
    ):
        with pytest.raises(ValueError, match=message):
            read(source)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv", "a.json", needs_arrow("a.parquet"), "frame"])
def test_a_big_source_is_shared_between_workers_in_other_folders(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reading, "SHARD_BYTES", 1000)
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"output": [f"yes,\n{n}" for n in range(3500)], "gold": ["yes"] * 3499 + ["no"]})
    frame.to_json("a.jsonl.gz", orient="records", lines=True)
    frame.to_json("a.json", orient="records")
    frame.to_csv("a.csv")
    if name == "a.parquet":
        frame.to_parquet(name)
    source = frame if name == "frame" else name
    whole = fields(read(source), "row", "output", "labels")
    parts = pickle.loads(pickle.dumps(partitions(source, workers=2)))
    monkeypatch.chdir("/")
    first, second = (fields(part, "row", "output", "labels") for part in parts)
    assert min(len(first), len(second)) >= 1000
    assert sorted(first + second) == whole


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_replies_are_not_all_held(tmp_path, name):
    rows = [{"output": f"{n} " + "word " * 400} for n in range(5000)]
    path = save(tmp_path / name, pd.DataFrame(rows).to_csv() if name == "a.csv" else rows)
    tracemalloc.start()
    try:
        count = sum(1 for part in partitions(path, ReadSettings(["a", "b"])) for _ in part)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 5000
    assert peak < path.stat().st_size / 2


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared replies")
def test_every_shared_file_loads():
    paths = sorted(SHARED.glob("replies/*/*.jsonl*"))
    assert paths
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            lines = sum(1 for _ in file)
        flags = [reply.read for part in partitions(path) for reply in part]
        assert flags == [path.parent.name == "read"] * lines


def test_gold_in_quotes_or_bold_is_no_further_label():
    golds = ["A", "A", "**A**", '"A"', "A*", "*", "**"]
    replies = read([{"output": "A", "gold": gold} for gold in golds])
    assert fields(replies, "gold") == ["A", "A", "A", "A", "A*", "*", "**"]


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder.parent, folder.name)


FOLDERS = {
    "settings beside the replies": {"a/meta.json": {"model": "gpt-4"}, "a/out.jsonl": ROWS},
    "gold in another file": {
        "m.jsonl": [{"id": 1, "output": "no"}, {"id": 2, "output": "no"}],
        "items.csv": "id,gold\n1,yes\n2,no\n",
    },
    "a file per reply": {f"gpt-4/q{place}.json": row for place, row in enumerate(ROWS * 2)},
    "an extract": {"all.jsonl": ROWS, "errors.jsonl": ROWS[:1]},
    "partitions": {f"model={model}/part-0.jsonl": ROWS for model in "ab"},
}


@pytest.mark.parametrize("name", FOLDERS)
def test_an_archive_reads_as_its_folder(tmp_path, name):
    for file, content in FOLDERS[name].items():
        save(tmp_path / "runs" / file, content)
    names = "model", "item", "output", "gold"
    assert fields(read(zipped(tmp_path / "runs")), *names) == fields(read(tmp_path / "runs"), *names)


@pytest.mark.parametrize("member", ["runs\\a.jsonl", "./a.jsonl", "/tmp/a.jsonl"])
def test_members_as_other_programs_name_them(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(member, save(tmp_path / "a.jsonl", ROWS).read_bytes())
    assert fields(read(tmp_path / "a.zip"), "output") == ["yes", "no"]


@pytest.mark.parametrize(
    ("members", "method", "message"),
    [
        (["a.csv"], zipfile.ZIP_BZIP2, "unusual compression"),
        (["inner.zip"], zipfile.ZIP_DEFLATED, "an archive within an archive"),
        (["study.toml", "manifest.json", "replies.jsonl"], zipfile.ZIP_DEFLATED, "holds a study folder"),
    ],
)
def test_an_archive_that_must_be_unpacked(tmp_path, members, method, message):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        for member in members:
            archive.writestr(member, '{"output": "yes"}')
    with pytest.raises(ValueError, match=f"{message}.*unpack"):
        read(tmp_path / "a.zip", labels=["yes", "no"])


def test_a_member_with_a_damaged_offset(tmp_path):
    save(tmp_path / "runs" / "a.jsonl", ROWS)
    content = Path(zipped(tmp_path / "runs")).read_bytes()
    with pytest.raises(ValueError, match=r"b\.zip.* is a damaged"):
        read(save(tmp_path / "b.zip", content[60:]))
