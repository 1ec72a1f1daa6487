import tomllib
from collections import Counter
from pathlib import Path

import labelparse.parsing.lexicon

FILES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in Path(labelparse.parsing.lexicon.__file__).parent.glob("*.toml")
}


def test_a_word_has_one_class_in_all_languages():
    words = Counter(
        word for data in FILES.values() for words in data.get("words", {}).values() for word in words.split()
    )
    assert [word for word, count in words.items() if count > 1] == []


def test_every_language_uses_the_tables_and_classes_of_english():
    for data in FILES.values():
        assert data.keys() <= FILES["en"].keys()
        assert data.get("words", {}).keys() <= FILES["en"]["words"].keys()
        assert data.get("lists", {}).keys() <= FILES["en"]["lists"].keys()
