import pytest

from labelparse.replies.labels.labels_file import read_labels, split_labels
from tests.helpers.saved import save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff# Topics\r\nWorld: Global, Abroad\r\n\r\nNone\r\n"),
        ("a.csv", "World,Global,Abroad\nNone\n"),
        ("a.csv", 'Topics\n\nNotes;Aliases;Label\nok;"Global, Abroad";World\nok;;None\n'),
        ("a.csv", "sep=;\nWorld;Global;Abroad\nNone\n"),
        ("a.txt", "```\nWorld: Global, Abroad\nNone\n```\n"),
        ("a.json", {"Labels": ["World", "None"], "Synonyms": {"World": ["Global", "Abroad"]}}),
        ("a.jsonl", [{"label": "World", "aliases": ["Global", "Abroad"]}, {"label": "None"}]),
        ("a.json", {"World": ["Global", "Abroad"], "None": []}),
        ("a.toml", 'labels = ["World", "None"]\naliases.World = ["Global", "Abroad"]'),
    ],
)
def test_labels_and_aliases(tmp_path, name, content):
    assert read_labels(save(tmp_path / name, content)) == (["World", "None"], {"World": ["Global", "Abroad"]})


def test_a_header_tells_a_label_that_looks_like_one(tmp_path):
    assert read_labels(save(tmp_path / "a.csv", "label\ndate\nname\n")) == (["date", "name"], {})


def test_options(tmp_path):
    assert read_labels(save(tmp_path / "a.json", {"A": "Paris", "B": 3})) == ({"A": "Paris", "B": "3"}, {})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "no labels"),
        ("a.txt", "World, Sports", "a line of its own"),
        ("a.txt", "Topics\n\nWorld\nSports\n", "'Topics' stands apart like a title"),
        ("a.csv", "date\nname\naddress\nphone\n", "'name' could be a label, or the header"),
        ("a.json", "3", "must hold"),
        ("a.json", "[", "line 1"),
        ("a.json", {"labels": ["a", "b"], "aliases": {"c": ["d"]}}, "'c' has aliases"),
    ],
)
def test_a_bad_labels_file(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_labels(save(tmp_path / name, content))


def test_labels_on_the_command_line():
    assert split_labels('World, "Arts, Culture",01,') == ["World", "Arts, Culture", "01"]


def test_a_file_past_the_limit_is_refused(tmp_path):
    with pytest.raises(ValueError, match="limit of 10,000,000 characters"):
        read_labels(save(tmp_path / "a.txt", "a\n" * 5_000_001))
