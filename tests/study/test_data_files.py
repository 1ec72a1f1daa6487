import re

import pandas as pd
import pytest

from labelparse.experiments.sampling import Item
from labelparse.study.config import load_study
from labelparse.study.data_files import read_items
from tests.helpers.scripted import write_study

ITEMS = [Item("1", "A goal, at last", "Sports"), Item("2", "NA", "World")]


def read(folder, name, text, *changes):
    if text is not None:
        (folder / name).write_text(text)
    return read_items(folder / name, load_study(write_study(folder, *changes)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'text,label\n"A goal, at last",Sports\nNA,World\n'),
        ("a.csv", "My export\n\nLabel;Text;Note\n sports ;A goal, at last;x\n;;\nWORLD;NA;y\n"),
        ("a.jsonl", '{"text": "A goal, at last", "label": "Sports"}\n\n{"label": "World", "text": "NA"}'),
    ],
)
def test_a_table_as_people_save_it(tmp_path, name, text):
    assert read(tmp_path, name, text) == ITEMS


@pytest.mark.parametrize("codes", [[1, 0], [1.0, 0.0], ["1.0", "0.0"]])
@pytest.mark.slow
def test_parquet_with_other_columns_and_numbered_labels(tmp_path, codes):
    pytest.importorskip("pyarrow")
    pd.DataFrame({"body": [item.text for item in ITEMS], "y": codes}).to_parquet(tmp_path / "a.parquet")
    data = '[data]\ntext = "body"\nlabel = "y"\nlabel_names = { 0 = "World", 1 = "Sports" }'
    assert read(tmp_path, "a.parquet", None, ("[data]", data)) == ITEMS


def test_a_label_is_matched_as_bench_matches_gold(tmp_path):
    assert [item.label for item in read(tmp_path, "a.csv", "text,label\nx,Sports.\ny,Ｗｏｒｌｄ\n")] == [
        "Sports",
        "World",
    ]


@pytest.mark.parametrize("labels", ['["no", "yes"]', '["A", "B"]'])
def test_a_number_is_taken_for_no_alias_and_for_no_option_of_the_row(tmp_path, labels):
    changes = [('["World", "Sports", "Business"]', labels)]
    changes += [("[data]", '[data]\noptions = ["a", "b"]')] if "A" in labels else []
    with pytest.raises(ValueError, match="the label '1' is not one of"):
        read(tmp_path, "a.csv", "text,a,b,label\nx,1,2,1\n", *changes)


def test_an_option_is_given_by_its_key_or_its_text(tmp_path):
    options = ('["World", "Sports", "Business"]', '{ A = "World", B = "Sports" }')
    assert [item.label for item in read(tmp_path, "a.csv", "text,label\nx,b\ny,world\n", options)] == ["B", "A"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\nx,World\ny,Politics\n", "row 3: the label 'Politics' is not one of"),
        ("text,label\n ,World\n", "row 2: the text is blank"),
        ("text,label\nx,\n", "row 2: the label is blank"),
        ("body,label\nx,World\n", "no column 'text' among 'body', 'label'"),
        ("text,label,label\nx,World,Sports\n", "2 columns could be 'label'"),
        ("text,label\n", "has no rows"),
        (None, "--data"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(tmp_path, "a.csv", text)
