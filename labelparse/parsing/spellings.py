"""The other ways to spell a label, derived from the label itself and the built-in aliases."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from labelparse.parsing.lexicon import ALIASES, LISTS, STAND_INS, WORD_CLASSES
from labelparse.parsing.normalize import fold, has_unspaced, spaced

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_ENDING = re.compile(rf"(?<=\w{{3}})(?:{'|'.join(LISTS['endings'])})$")
_SEPARATORS = re.compile(r"[\s_]+|(?<=\w)-(?=\w)")
NUMBER_WORDS = {str(number): word for number, word in enumerate(LISTS["numbers"])}
_DIGITS = {word: number for number, word in NUMBER_WORDS.items()}
_DECOR = re.compile(
    r"[$€£¥₹{]|\}(?!\{)|\\(?:d?frac|text|mathrm|[()\[\],; ]|(?=[$%]))|^\s*(?:rs\.?|about|approximately) "
)
_MARKUP = re.compile(r"[\s${}]|\\(?:text|mathrm|left|right|[()\[\],; ])|\.$")
_QUANTITY = re.compile(
    r"(-?)(\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:[/}](\d{1,9}))? *([^\W\d]+(?:[ /][^\W\d]+(?:\^?2)?)?|%|)[.\s]*"
).fullmatch
_NEGATIONS = ["non", "un", *(f"{words} " for words in LISTS["negations"])]
_GLOSS = re.compile(r"\([^()]*+\)(?= \w)")  # in the middle of a name: "appeal to (false) authority"
_HAVE_ADVERBS = ("ive", "tral", "ical", "ect", "ant")  # not "worldly", "really" or "normally"
_PARTS = re.compile(r"[/&|(),:]| and | or ")
_may_have_parts = re.compile(r"[^\w ]|(?i:[ _](?:and|or)[ _])").search


def literal(text: str) -> str:
    """A spelling with its symbols kept. Two labels that are the same in this form cannot be told apart."""
    return _SEPARATORS.sub(" ", fold(text).lower()).strip()


def unaccented(low: str) -> str:
    """Folded text without the accents on its Latin letters."""
    return _ACCENTS.sub("", low)


def uncamelled(name: str) -> str:
    """A name with a space between the words of its camelCase."""
    return _CAMEL.sub(" ", name)


def words(text: str) -> str:
    """A spelling as its words alone, or as it stands where it has no words that spaces set apart."""
    low = fold(text).lower()
    return ((low.isascii() or not has_unspaced(low)) and " ".join(spaced(low).split())) or literal(low)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """A word without its English ending."""
    short = _ENDING.sub("", word)
    return short[:-1] if short != word and short[-1] == short[-2] else short


def _by_spelling(table: dict[str, list[str]]) -> dict[str, list[str]]:
    return {words(spelling): family for family in table.values() for spelling in family}


_FAMILIES = _by_spelling(ALIASES)
_FAMILY_WORDS = {form: list(map(words, family)) for form, family in _FAMILIES.items()}


def aliases(name: str) -> list[str]:
    """The built-in aliases of a label."""
    return _FAMILIES.get(words(name), [])


def derived(name: str) -> list[str]:
    """Spellings, as `words` gives them, that name a label wherever they occur."""
    name = name if name[1:].islower() else uncamelled(name)
    whole = words(name)
    forms = {whole, whole.replace(" ", ""), whole.replace(" and ", " "), *_FAMILY_WORDS.get(whole, ())}
    if not whole.isascii() or "i" in whole:  # without accents, and with Turkish capitals lowered as English ones
        forms.update([unaccented(whole).replace("ı", "i"), whole.replace("i", "i\u0307")])
    if "&" in name:
        forms.add(words(name.replace("&", "&amp;")))
    pieces = _PARTS.split(literal(name)) if _may_have_parts(name) else ()
    if len(parts := [words(part) for part in pieces if part.strip()]) > 1:
        for order in (parts,) if "(" in name else (parts, parts[::-1]):
            forms.update(joint.join(order) for joint in (" ", " and ", " or "))
        # A phrase with an "and" in it is no compound, and the "a" of "Output (a)" is an everyday word.
        if _GLOSS.search(name):
            forms.add(words(_GLOSS.sub("", name)))
        elif all(part.count(" ") < (1 if " and " in whole else 2) for part in parts):
            forms.update(part for part in parts if len(part) > 2 or not part.isascii())
    head, _, rest = whole.partition(" ")
    if rest and head in _FAMILY_WORDS:
        forms.update(f"{other} {rest}" for other in _FAMILY_WORDS[head])
    if rest and head in NUMBER_WORDS:
        forms.add(f"{NUMBER_WORDS[head]} {rest}")
    if head.isdigit() and " " in rest:
        forms.add(rest)  # `2_full_refusal`
    if rest and head in ("not", "non", "no"):
        forms.update(negation + rest for negation in _NEGATIONS)
    found = [*forms, *(other for form in forms for other in _inflected(form))]
    # "approved", but not "corrected"
    return (
        found
        if rest or WORD_CLASSES.get(whole) not in (None, "not", "pick") or len(whole) < 3
        else [*found, whole.removesuffix("e") + "ed"]
    )


def shortened(whole: str) -> list[str]:
    """The few other spellings of an option's text: built-in aliases, a number in words, or without "the" or "it"."""
    head, _, rest = whole.partition(" ")
    if other := NUMBER_WORDS.get(head) or _DIGITS.get(head):
        return [f"{other} {rest}".strip()] if head not in ("1", "one") else []
    return [rest] if len(rest) > 4 and WORD_CLASSES.get(head) in ("a", "the", "it") else _FAMILY_WORDS.get(whole, [])


def _inflected(form: str) -> tuple[str, ...]:
    if len(form) < 4 or not form[-2:].isalpha() or not form.isascii():
        return ()
    if form.endswith("ies"):
        return (form[:-3] + "y",)
    if form.endswith(("ss", "sh", "ch", "x")):
        return (form + "es",)
    if form[-1] == "s":
        return (form[:-1],) if len(form) > 4 else ()  # "news" is not "new"
    plural = form[:-1] + "ies" if form[-1] == "y" and form[-2] not in "aeou" else form + "s"
    return (plural, form + "ly") if form.endswith(_HAVE_ADVERBS) else (plural,)


def stand_ins(names: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Spellings that name a label only where they stand alone as the answer: `b` for `Output (b)`, `four` for `4`."""
    split = [words(name).split() for name in names]
    shared = {word.removesuffix("s") for word in split[0]}
    for name in split:
        shared = shared and shared.intersection([word.removesuffix("s") for word in name])
    for index, name in enumerate(split):
        whole = " ".join(name)
        own = [word for word in name if word.removesuffix("s") not in shared] if shared else name
        if len(name) == 2 and len(name[1]) == 1:
            own = name[1:]
        if own and own is not name:
            yield " ".join(own), index
        if not NUMBER_WORDS.keys().isdisjoint(name):
            yield from (
                (" ".join([NUMBER_WORDS.get(word, word) for word in form]), index) for form in (name, own) if form
            )
        if " and " in whole:
            yield from ((part, index) for part in whole.split(" and "))
        for form in STAND_INS.get(whole, ()):
            yield words(form), index


def formula(text: str) -> str:
    """A formula without its spaces and LaTeX's markup."""
    return _MARKUP.sub("", fold(text).lower()).replace("\\sqrt", "√").replace("\\times", "×")


def quantity(text: str) -> tuple[float, str] | None:
    """The number that a text gives and the first letter of its unit, if that is all there is to it."""
    low = _DECOR.sub("", fold(text).lower()).replace("percent", "%")
    word, space, rest = low.strip().partition(" ")
    if not (found := _QUANTITY(_DIGITS.get(word, word) + space + rest)):
        return None
    number = float(found[1] + found[2].replace(",", "")) / (int(found[3] or 1) or 1)
    return number, found[4][:1]
