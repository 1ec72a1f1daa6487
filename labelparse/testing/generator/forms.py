"""The ways to write a label, or a whole label set, in a reply.

A form gives every spelling that a reader would take as it is meant, the simplest first, and none where it does not
apply. A form that gives only "" is a condition on its template.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle

from rapidfuzz import process
from rapidfuzz.distance import OSA

from labelparse.testing.generator.data import WORDS
from labelparse.testing.generator.vocabulary import LabelText, Vocabulary, cased_words, lower_words, normalized

LabelForm = Callable[[Vocabulary, LabelText], Iterable[str]]
PicksForm = Callable[[Vocabulary, list[LabelText]], Iterable[str]]
SetForm = Callable[[Vocabulary], Iterable[str]]

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_QUANTITY = re.compile(rf"({_NUMBER.pattern})(?: ([a-z]+))?")
_LONG_WORD = re.compile(r"[A-Za-z][a-z]{6,}")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)}


def _when(condition: object, *spellings: str) -> tuple[str, ...]:
    return spellings if condition else ()


def _means_none(label: LabelText) -> bool:
    """Whether selecting the label says that no other applies."""
    return " ".join(lower_words(label.meaning)) in WORDS["no_option"] or "none" in lower_words(label.meaning)


def _look_up(table: str, spelling: str) -> list[str]:
    entries: list[str] = WORDS[table].get(" ".join(lower_words(spelling)), [])
    return entries


def _unambiguous(vocabulary: Vocabulary, label: LabelText, spellings: Iterable[str]) -> list[str]:
    """Keep the spellings that point to `label` alone."""
    if vocabulary.spellings[normalized(label.meaning)] > 1:
        return []
    return [spelling for spelling in spellings if vocabulary.points_only_to(label, spelling)]


def _mention(vocabulary: Vocabulary, label: LabelText) -> Iterator[str]:
    """The label as it is written inside a sentence."""
    name = label.name
    if vocabulary.keyed:
        yield from _when(name not in ("a", "i"), name, f"**{name}**")
        yield from (f"({name})", f"option {name}")
        if 0 < len(lower_words(label.text)) <= 2:
            yield from (f"{name} ({label.text})", f"({name}) {label.text}")
    else:
        yield from _when(not set(lower_words(name)) & set(WORDS["small"]) and len(lower_words(name)) <= 3, name)
        yield from (f'"{name}"', f"**{name}**", f"'{name}'")


def _deniable(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """A mention that `not` can stand before without spelling another label, as `not spam` does."""
    own = normalized(label.meaning)
    for prefix in WORDS["negative_prefixes"]:
        if prefix + own in vocabulary.spellings or (
            own.startswith(prefix) and own[len(prefix) :] in vocabulary.spellings
        ):
            return ()
    return () if own in WORDS["undeniable"] else _mention(vocabulary, label)


def _number(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """The label as a JSON number or boolean."""
    return _when(re.fullmatch(r"true|false|-?[1-9]\d*|0", label.name.lower()), label.name.lower())


def _cased(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    name = label.name
    cases = dict.fromkeys((name.lower(), name.upper(), name.title()))
    return [cased for cased in cases if cased != name and vocabulary.spellings[normalized(cased)] == 1]


def _separated(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    if not re.fullmatch(r"[A-Za-z _-]+", label.name):
        return ()
    parts = cased_words(label.name)
    joined = [*(separator.join(parts) for separator in " _-"), "".join(map(str.capitalize, parts))]
    return [
        each for each in joined if len(parts) > 1 and each != label.name and vocabulary.spellings[normalized(each)] == 1
    ]


def _mistyped(vocabulary: Vocabulary, label: LabelText) -> Iterator[str]:
    """A letter doubled, dropped or swapped inside a long word, leaving every other label far away."""
    text = label.meaning
    # The first is the label itself. Only these can come within 2 edits of a typo.
    close = process.extract(text.casefold(), vocabulary.meanings, scorer=OSA.distance, score_cutoff=3, limit=None)
    neighbours = [meaning for meaning, *_ in close[1:]]
    for word in _LONG_WORD.finditer(text):
        for at in range(word.start() + 2, word.end() - 2):
            before, letter, following, after = text[:at], text[at], text[at + 1], text[at + 2 :]
            for edit in (letter * 2 + following, following, following + letter):
                typo = before + edit + after
                if typo == text or set(lower_words(typo)) & set(WORDS["no_typos"]):
                    continue
                if process.extractOne(typo.casefold(), neighbours, scorer=OSA.distance, score_cutoff=2) is None:
                    yield typo


def _inflected(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    parts = cased_words(label.meaning)
    reorderable = len(parts) == 2 and all(part.islower() and len(part) > 3 for part in parts) and not label.text
    swapped = _when(reorderable, "_".join(reversed(parts)), " ".join(reversed(parts)))
    return _unambiguous(vocabulary, label, [*_look_up("inflected", label.meaning), *swapped])


def _shortened(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    parts = re.split(" ?/ ?| & ", label.name)
    compound = len(parts) > 1 and all(part.isalpha() and len(part) > 2 for part in parts)
    return _unambiguous(vocabulary, label, [*_look_up("shortened", label.name), *_when(compound, *parts)])


def _text(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    return _when(label.text and vocabulary.spellings[normalized(label.text)] == 1, label.text)


def _shared_text(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """The option's text, where another option has the same."""
    is_shared = label.text and any(other.text == label.text for other in vocabulary.others(label))
    return _when(is_shared and all(label.text != other.name for other in vocabulary.labels), label.text)


def _keyed(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    key, text = label
    return _when(text, f"{key}. {text}", f"{key}) {text}", f"({key}) {text}", f"{key}: {text}")


def _value(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """An option's number without its unit, where no other option or key has that number."""
    quantity = _QUANTITY.fullmatch(label.text)
    if not quantity:
        return ()
    taken = {float(number) for other in vocabulary.others(label) for number in _NUMBER.findall(" ".join(other))}
    return _when(float(quantity[1]) not in taken, quantity[1])


def _reworded(vocabulary: Vocabulary, label: LabelText) -> Iterator[str]:
    yield from _unambiguous(vocabulary, label, _look_up("reworded", label.text))
    for number in _value(vocabulary, label):
        unit = label.text.removeprefix(number)
        yield f"{number}{'0' if '.' in number else '.0'}{unit}"
        yield from _when(unit, number, number + unit.strip())
        yield from (f"{number} {name}" for name in _look_up("units", unit))


def _gradable(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """A word that `mostly` can stand before, in a set that has no degrees of it."""
    return _unambiguous(vocabulary, label, _when(label.meaning.lower() in WORDS["gradable"], label.meaning.lower()))


def _everyday(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """A sentence that uses the label's word in its everyday sense."""
    sentences = _look_up("everyday", label.name) + _look_up("everyday", label.text)
    return [sentence for sentence in sentences if not vocabulary.is_named_in(sentence, apart_from=label)]


def _implied(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """A sentence that implies the label and names none."""
    sentences = [sentence for sentence in _look_up("implied", label.meaning) if not vocabulary.is_named_in(sentence)]
    return sentences if _unambiguous(vocabulary, label, [label.meaning]) else ()


def _off_list(vocabulary: Vocabulary, spellings: Iterable[str]) -> list[str]:
    return [
        spelling for spelling in spellings if vocabulary.closed and normalized(spelling) not in vocabulary.spellings
    ]


def _near(vocabulary: Vocabulary, label: LabelText) -> Iterable[str]:
    """An answer that is close to the label and is not in the set: `mixed`, or a snake_case name less a word."""
    parts = label.name.split("_")
    invented = _when(len(parts) == 3 and min(map(len, parts)) > 3, f"{parts[0]}_{parts[-1]}")
    spellings = _unambiguous(vocabulary, label, [*_look_up("near", label.meaning), *invented])
    return _off_list(
        vocabulary, (each for each in spellings if set(lower_words(each)) != set(lower_words(label.meaning)))
    )


def _unrelated(vocabulary: Vocabulary) -> Iterable[str]:
    return _off_list(vocabulary, (word for word in WORDS["unrelated"] if not vocabulary.is_named_in(word)))


def _beyond(vocabulary: Vocabulary) -> Iterable[str]:
    """A key past the last one, or a value that is no option."""
    names = [label.name for label in vocabulary.labels]
    spellings: list[str] = []
    if vocabulary.lettered:
        spellings += filter(str.isalpha, [chr(ord(max(names)) + 1)])
    if all(name.isdecimal() for name in names):
        spellings.append(str(max(map(int, names)) + 2))
    quantities = [found for label in vocabulary.labels if (found := _QUANTITY.fullmatch(label.text))]
    if len(quantities) == len(names):
        far = int(max(abs(float(found[1])) for found in quantities)) * 3 + 101
        spellings.append(f"{far} {quantities[0][2] or ''}".strip())
    return _off_list(vocabulary, spellings)


def _on_one_line(vocabulary: Vocabulary) -> Iterable[str]:
    names = [label.name for label in vocabulary.labels]
    return ", ".join(names), ", ".join(f'"{name}"' for name in names), " | ".join(names)


def _lines(vocabulary: Vocabulary) -> Iterable[str]:
    styles = ("{}. {}", "({}) {}") if all(label.text for label in vocabulary.labels) else ("- {}", "* {}")
    return ["\n".join(style.format(*label) for label in vocabulary.labels) for style in styles]


def _numbered(vocabulary: Vocabulary) -> Iterable[str]:
    lines = (f"{place}. {label.name}" for place, label in enumerate(vocabulary.labels, 1))
    return _when(not vocabulary.keyed, "\n".join(lines))


def _reviewed(vocabulary: Vocabulary) -> Iterable[str]:
    """A line on each label that favours none."""
    remarks = [remark for remark in WORDS["remarks"] if not vocabulary.is_named_in(remark)]
    lines = zip(vocabulary.labels, cycle(remarks))
    return _when(remarks, "\n".join(f"- **{label.name}**: {remark}" for label, remark in lines))


def _scale_maximum(vocabulary: Vocabulary) -> Iterable[str]:
    """The top of a rating scale, as in `4/5`."""
    scale = not vocabulary.keyed and all(label.name.isdecimal() for label in vocabulary.labels)
    return [max((label.name for label in vocabulary.labels), key=int)] if scale and len(vocabulary.labels) > 2 else ()


def _list_items(vocabulary: Vocabulary, picks: list[LabelText]) -> Iterator[list[str]]:
    """The selected labels as the items of a list, bare where no name could be taken for two."""
    names = [label.name for label in picks]
    if not any(re.search(r"[,;]|\band\b", name) for name in names):
        yield names
    yield [f"({name})" if vocabulary.keyed else f'"{name}"' for name in names]
    yield [f"**{name}**" for name in names]


def _picks_joined(vocabulary: Vocabulary, picks: list[LabelText]) -> Iterator[str]:
    """The labels inside a sentence: `A, C and D`."""
    for *first, last in zip(*(_mention(vocabulary, label) for label in picks), strict=False):
        yield f"{', '.join(first)} and {last}" if first else last
        yield from _when(len(first) > 1, f"{', '.join(first)}, and {last}")


def _picks_lines(vocabulary: Vocabulary, picks: list[LabelText]) -> Iterator[str]:
    styles = ["- {1}", "{1}", "* **{1}**", *_when(not vocabulary.keyed and not picks[0].name.isdecimal(), "{0}. {1}")]
    styles += _when(all(label.text for label in picks), "{1}. {2}", "- ({1}) {2}")
    return ("\n".join(style.format(n, *label) for n, label in enumerate(picks, 1)) for style in styles)


def _picks_letters(vocabulary: Vocabulary, picks: list[LabelText]) -> Iterable[str]:
    letters = "".join(sorted(label.name for label in picks))
    return _when(vocabulary.lettered and letters.isupper() and normalized(letters) not in vocabulary.spellings, letters)


def _line_for_each(styles: list[tuple[str, str]]) -> PicksForm:
    """A line on every label, in a style's first pattern if it is selected and otherwise in its second."""

    def form(vocabulary: Vocabulary, picks: list[LabelText]) -> Iterator[str]:
        for yes, no in styles:
            if len(vocabulary.labels) <= 12 and not vocabulary.is_named_in(f"{yes} {no}"):
                shown = {label: ". ".join(filter(None, label)) for label in vocabulary.labels}
                yield "\n".join((yes if label in picks else no).format(text) for label, text in shown.items())

    return form


LABEL_FORMS: dict[str, LabelForm] = {
    "": _mention,
    "name": lambda _, label: [label.name],
    "word": lambda _, label: _when(not _NUMBER.fullmatch(label.name), label.name),
    "letter": lambda vocabulary, label: _when(vocabulary.lettered and label.name.isupper(), label.name),
    "json": lambda _, label: dict.fromkeys(json.dumps(label.name, ensure_ascii=escaped) for escaped in (False, True)),
    "number": _number,
    "deniable": _deniable,
    "cased": _cased,
    "separated": _separated,
    "mistyped": _mistyped,
    "inflected": _inflected,
    "shortened": _shortened,
    "wide": lambda _, label: _when(label.name.isascii(), label.name.translate(_FULL_WIDTH)),
    "decomposed": lambda _, label: {unicodedata.normalize("NFD", label.name)} - {label.name},
    "text": _text,
    "shared": _shared_text,
    "keyed": _keyed,
    "value": _value,
    "reworded": _reworded,
    "none": lambda _, label: _when(" ".join(lower_words(label.text)) in WORDS["no_option"], ""),
    "selectable": lambda _, label: _when(not _means_none(label), ""),
    "gradable": _gradable,
    "middle": lambda _, label: _when(label.meaning.lower() == "neutral", "neutral"),
    "everyday": _everyday,
    "implied": _implied,
    "near": _near,
    "opposite": lambda vocabulary, label: _unambiguous(vocabulary, label, _look_up("opposite", label.meaning)),
    "misquoted": lambda vocabulary, label: _unrelated(vocabulary) if label.text else (),
}

SET_FORMS: dict[str, SetForm] = {
    "classes": lambda vocabulary: _when(not vocabulary.keyed, ""),
    "keys": lambda vocabulary: _when(vocabulary.keyed, ""),
    "letters": lambda vocabulary: _when(vocabulary.lettered, ""),
    "closed": lambda vocabulary: _when(vocabulary.closed, ""),
    "without_none": lambda vocabulary: _when(vocabulary.closed and not any(map(_means_none, vocabulary.labels)), ""),
    "unrelated": _unrelated,
    "beyond": _beyond,
    "listed": _on_one_line,
    "lines": _lines,
    "numbered": _numbered,
    "reviewed": _reviewed,
    "top": _scale_maximum,
}

PICKS_FORMS: dict[str, PicksForm] = {
    "listed": lambda vocabulary, picks: [
        separator.join(items) for items in _list_items(vocabulary, picks) for separator in (", ", "; ")
    ],
    "joined": _picks_joined,
    "lines": _picks_lines,
    "letters": _picks_letters,
    "array": lambda _, picks: [json.dumps([label.name for label in picks], ensure_ascii=False)],
    "flags": lambda vocabulary, picks: [json.dumps({label.name: label in picks for label in vocabulary.labels})],
    "ticked": _line_for_each([("- [x] {}", "- [ ] {}"), ("✅ {}", "❌ {}"), ("{} ✓", "{} ✗"), ("☑ {}", "☐ {}")]),
    "verdicts": _line_for_each(
        [
            ("{}: yes", "{}: no"),
            ("- {}: applies", "- {}: does not apply"),
            ("**{}** - Correct.", "**{}** - Incorrect."),
            ("{}: True", "{}: False"),
            ("- {}: present", "- {}: not present"),
        ]
    ),
}
