import re

import pytest

from labelparse.study.config import load_study
from tests.helpers.scripted import write_study

LABELS = '["World", "Sports", "Business"]'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 1", "sead = 1", "sead: there is no such setting"),
        ("seed = 1", "seed = ", "not valid TOML"),
        ("seed = 1", "format = 2", "format"),
        ('task = "news"', "", "task: Field required"),
        ("[0, 2]", "[2, 2]", "shots: 2 is listed twice"),
        ("[0, 2]", "[-1]", "shots.0"),
        ("sample = 6", "sample = 0", "sample"),
        (LABELS, "[]", "label set is empty"),
        (LABELS, '["World", "world"]', "collide"),
        (LABELS, "[1, 2]", "in quotes"),
        (LABELS, '"World, Sports"', "list of names"),
        ('["mock/a"]', '["mock/a", "mock/a"]', "mock/a is listed twice"),
        ('["mock/a"]', '[{ name = "local/a", timeout = 5 }]', "local model, which has no timeout"),
        ('["mock/a"]', '[{ name = "mock/a", dtype = "float32" }]', "hosted model, which has no dtype"),
        ('["mock/a"]', '[{ name = "mock/a", params.api_version = 2024-02-01 }]', "in quotes"),
        ('["mock/a"]', '[{ name = "mock/a", params.max_tokens = "lots" }]', "params.max_tokens must be a whole number"),
        ("seed = 1", "worth = true", "worth: Input should be a table"),
        ("{labels}", "{lables}", "cannot hold {lables}"),
        ("[prompt]", '[prompt]\nquery = "{text} {label}"', "query cannot hold {label}"),
        ("[prompt]", '[prompt]\nquery = "Label:"', "query needs {text}"),
        ("[data]", '[data]\nlabel_names = { 0 = "Earth" }', "'Earth' is not one of the labels"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        load_study(write_study(tmp_path, (old, new)))


def test_a_key_is_refused_and_not_repeated(tmp_path):
    with pytest.raises(ValueError, match="environment variable") as caught:
        load_study(write_study(tmp_path, ('["mock/a"]', '[{ name = "mock/a", params.api_key = "hunter22" }]')))
    assert "hunter22" not in str(caught.value)


def test_a_file_saved_on_windows_is_the_same_study(tmp_path):
    path = write_study(tmp_path, ('"Pick one of {labels}."', '"""\nPick one\nof {labels}."""'))
    clean = load_study(path)
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_study(path) == clean
