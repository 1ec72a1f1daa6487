"""Fuzz the readers of users' files. Each must give its rows, or a ValueError that names the file.

pip install --group fuzz
python -m bench.fuzz_readers --seconds 600    # exits with 1, and prints each distinct fault with its input
"""

import argparse
import io
import json
import logging
import os
import random
import sqlite3
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import atheris
import pandas as pd

with atheris.instrument_imports(include=["labelparse.replies", "labelparse.parsing.responses"]):
    from labelparse.replies import ReadSettings, partitions, read_input
    from labelparse.replies.annotation import reply_id
    from labelparse.replies.label_rows import Labeller
    from labelparse.replies.labels.labels_file import read_labels
    from labelparse.replies.reply import Reply

LABELS = ("yes", "no")
ROWS = [
    {"id": 1, "model": "m", "shots": 0, "output": "Yes, I think", "gold": "yes", "reading": "⊥", "extracted": "yes"},
    {"id": 2, "model": "m", "shots": 2, "output": "no", "gold": "no", "labels": ["yes", "no"], "error": ""},
    {"id": 3, "output": "B", "gold": "B", "options": {"A": "Paris", "B": "Rome"}, "finish_reason": "stop"},
]
TABLE = pd.DataFrame(ROWS)
CHOICE = {"message": {"role": "assistant", "content": "yes"}, "finish_reason": "stop"}
SAMPLE = {"id": 1, "target": "A", "choices": ["a", "b"], "output": {"choices": [CHOICE]}, "metadata": {"level": 1}}
SAMPLE |= {"scores": {"choice": {"value": "C", "answer": "A"}}}
SPEC = {"task": "t", "model": "m", "task_args": {"fewshot": 1}, "task_args_passed": {"cot": True}}
STATE = {
    "instance": {"id": "1", "references": [{"output": {"text": "Paris"}, "tags": ["correct"]}]},
    "output_mapping": {"A": "Paris", "B": "Rome"},
    "result": {"success": True, "completions": [{"text": "A", "logprob": -1}]},
    "num_train_instances": 1,
}
HARNESS = {"doc_id": 0, "doc": {"choices": ["a", "b"]}, "target": "A", "resps": [["A"]], "filtered_resps": ["A"]}
DETAIL = {"origin_prediction": "yes", "predictions": "yes", "references": "yes", "correct": True}
PROMPTFOO = {"provider": {"id": "m"}, "prompt": {"label": "p"}, "vars": {"a": "yes"}, "success": True}
PROMPTFOO |= {"response": {"output": "yes"}}
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    1e400,
    10**30,
    "",
    " ",
    "\ud83d",
    "[",
    "yes",
    [],
    [[]],
    [None],
    ["a"],
    {},
    {"a": {}},
    [{}],
]
ABOUT_OUTPUT = ("--prefix", "write JSON Lines")
FAR_CELL = b'<row r="9000"><c r="ZZ9000"/></row>'
WORKSHEET = "xl/worksheets/sheet1.xml"


def _workbook():
    file = io.BytesIO()
    TABLE.astype(str).to_excel(file, index=False)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _database():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA page_size = 512")
        TABLE.astype(str).to_sql("replies", database, index=False)
        return database.serialize()


def _archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("runs/a.csv", "output,gold\nyes,yes\nno,no\n", zipfile.ZIP_DEFLATED)
        archive.writestr("runs/meta.json", '{"model": "m"}')
    return file.getvalue()


WORKBOOK = _workbook()
# The file's name, whose stem says what it is given as, and a sample of it. In an archive, that is one member.
SEEDS = [
    ("replies.csv", TABLE.to_csv(index=False)),
    ("replies.csv", "Title\n\noutput;gold\n;-\nyes;yes\nno;no\nTotal;2\n"),
    ("replies.txt", "yes\nno, I think\n"),
    ("replies.jsonl", TABLE.to_json(orient="records", lines=True)),
    *(("replies.json", TABLE.to_json(orient=orient)) for orient in ("records", "columns", "index", "split")),
    ("replies.jsonl", {"output": {"choices": [CHOICE]}, "options": {"label": ["A", "B"], "text": ["a", "b"]}}),
    ("replies.jsonl", {"output": [CHOICE["message"]], "gold": ["yes"], "extracted": {"a": "yes"}, "correct": {}}),
    ("replies.parquet", TABLE.to_parquet(compression=None)),
    ("replies.xlsx", WORKBOOK[WORKSHEET]),
    ("replies.xlsx", WORKBOOK[WORKSHEET].replace(b"</sheetData>", FAR_CELL + b"</sheetData>")),
    ("replies.db", _database()),
    ("replies.zip", _archive()),
    ("replies.eval", SAMPLE),
    ("replies.json", {"version": 2, "eval": SPEC, "samples": [SAMPLE]}),
    ("replies.json", {"adapter_spec": {"method": "joint", "model": "m"}, "request_states": [STATE]}),
    ("replies.jsonl", HARNESS | {"filter": "strict", "exact_match": 1}),
    ("replies.json", {"0": {"origin_prompt": "?", "prediction": "yes", "gold": "yes"}}),
    ("replies.json", {"accuracy": 1, "details": {"0": DETAIL}}),
    ("replies.jsonl", {"custom_id": "1", "response": {"status_code": 200, "body": {"choices": [CHOICE]}}}),
    ("replies.jsonl", {"custom_id": "1", "result": {"type": "succeeded", "message": {"content": "yes"}}}),
    ("replies.jsonl", {"key": "1", "response": {"candidates": [{"content": {"parts": [{"text": "yes"}]}}]}}),
    ("replies.jsonl", {"recordId": "1", "modelInput": {}, "modelOutput": {"results": [{"outputText": "yes"}]}}),
    ("replies.jsonl", {"doc": {"query": "?", "choices": LABELS, "gold_index": 0}, "model_response": {"text": ["no"]}}),
    ("replies.json", {"results": [PROMPTFOO | {"testCase": {"assert": [{"type": "equals", "value": "{{a}}"}]}}]}),
    ("gold.csv", "custom_id,id,gold,labels\n1,7,yes,yes|no\n"),
    ("gold.jsonl", {"id": 1, "gold": "yes", "task": "t", "options": ["yes", "no"]}),
    ("sheet.csv", f"reply,reading,reply_id\nyes,none,{reply_id(Reply('yes', LABELS))}\n"),
    ("labels.txt", "yes: yeah, yep\nno\n"),
    ("labels.csv", 'label,aliases\nyes,"yeah, yep"\nno,\n'),
    ("labels.json", {"labels": ["yes", "no"], "aliases": {"yes": ["yeah"]}}),
    ("labels.toml", 'labels = ["yes", "no"]\naliases.yes = ["yeah"]\n'),
]
SETTINGS = [{}, {"labels": LABELS}, {"labels": LABELS, "gold_index": 0}]
OUTPUTS = ["jsonl", "csv", "jsonl", "csv", "parquet"]


def save(path, content):
    members = {".xlsx": WORKBOOK | {WORKSHEET: content}}
    members[".eval"] = {"header.json": json.dumps({"eval": SPEC}), "samples/1.json": content}
    if path.suffix not in members:
        path.write_bytes(content)
        return
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members[path.suffix].items():
            archive.writestr(name, data)


def read(path, mode):
    options = SETTINGS[mode % len(SETTINGS)]
    if path.stem == "labels":
        read_labels(path)
    elif path.stem == "replies":
        for part in partitions(path, ReadSettings(**options)):
            list(part)
        settings = ReadSettings(**options)
        Labeller(settings, "exact").write(
            read_input(path, settings, scoring=False).partitions(), Path(os.devnull), OUTPUTS[mode % len(OUTPUTS)]
        )
    else:
        given = {"gold_file": path} if path.stem == "gold" else {"readings": path, "labels": LABELS}
        replies = path.with_name("one.jsonl")
        replies.write_text('{"id": 1, "output": "yes"}\n')
        for part in partitions(replies, ReadSettings(**options | given)):
            list(part)


def mutate(data, most, seed):
    """Half of the time, put an odd value somewhere in a JSON document, which a change of bytes seldom does."""
    dice = random.Random(seed)

    def changed(value):
        if not value or not isinstance(value, list | dict) or dice.random() < 0.15:
            return dice.choice(ODD)
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if dice.random() < 0.1:
            del value[key]
        else:
            value[key] = changed(value[key])
        return value

    if dice.random() < 0.5:
        with suppress(ValueError, RecursionError):
            return (data[:1] + dice.randbytes(1) + json.dumps(changed(json.loads(data[2:]))).encode())[:most]
    return atheris.Mutate(data, most)


def main():
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("--seconds", type=float, default=600, help="of CPU time")
    arguments.add_argument("--seed", type=int, default=1)
    options = arguments.parse_args()
    logging.disable()
    scratch = tempfile.TemporaryDirectory()
    folder, faults, runs = Path(scratch.name), set(), 0
    (folder / "corpus").mkdir()
    for place, (_, sample) in enumerate(SEEDS):
        text = json.dumps(sample) if isinstance(sample, dict) else sample
        for mode in range(len(SETTINGS)):
            content = bytes([place, mode]) + (text.encode() if isinstance(text, str) else text)
            (folder / "corpus" / f"{place}-{mode}").write_bytes(content)

    def run(data):
        nonlocal runs
        if time.process_time() > options.seconds:  # libFuzzer never returns.
            print(f"{runs:,} inputs, {len(faults)} distinct faults", flush=True)
            scratch.cleanup()
            os._exit(bool(faults))
        if len(data) < 2:
            return
        runs += 1
        path = folder / SEEDS[data[0] % len(SEEDS)][0]
        save(path, data[2:])
        try:
            read(path, data[1])
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            if isinstance(error, ValueError) and any(each in str(error) for each in (str(folder), *ABOUT_OUTPUT)):
                return
            frames = [each for each in traceback.extract_tb(error.__traceback__) if "labelparse" in each.filename]
            if (fault := (type(error), frames[-1].filename, frames[-1].lineno)) not in faults:
                faults.add(fault)
                print(f"{error!r:.300} at {fault[1]}:{fault[2]}\n  {path.name}, mode {data[1]}: {data[2:]!r:.1500}")
                sys.stdout.flush()

    flags = [f"-seed={options.seed}", "-max_len=8192", "-timeout=20", "-rss_limit_mb=4096", "-verbosity=0"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), *flags], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
