"""Step 2, for abbreviations: "HR" for `Human Resources`, "ORG" for `organization`, and an acronym's expansion."""

import re
from functools import lru_cache

from labelparse.parsing.matching import owners
from labelparse.parsing.near_spellings import FILLERS
from labelparse.parsing.spellings import uncamelled, words
from labelparse.parsing.verdict.mentions import NEAR, Mention

_ACRONYM = re.compile(r"[A-Z](?<!\w.)[A-Z]{1,4}\b")
_SENTENCE_WORDS = 12
"""In a longer reply, capitals that happen to fit a label are mostly something else, unless they follow a cue."""
_CUE = re.compile(r"(?::| is)[ *\"']*$")


def abbreviations(text: str, names: tuple[str, ...]) -> list[Mention]:
    """The capitals and expansions that fit one name, in a short reply or after a cue."""
    short_forms, acronyms = _forms(names)
    is_short = text.count(" ") < _SENTENCE_WORDS
    found = [
        (*match.span(), short_forms[match[0]], NEAR)
        for match in _ACRONYM.finditer(text)
        if match[0] in short_forms and (is_short or _CUE.search(text, max(match.start() - 8, 0), match.start()))
    ]
    answer = text.rpartition(":")[2].strip(" *\"'.\n")
    if acronyms and is_short and (initials := _initials(words(answer).split())) in acronyms:
        found.append((text.rindex(answer), text.rindex(answer) + len(answer), acronyms[initials], NEAR))
    return found


@lru_cache(maxsize=256)
def _forms(names: tuple[str, ...]) -> tuple[dict[str, int], dict[str, int]]:
    """The label of each abbreviation that fits only one, and the labels that are acronyms of three letters or more."""
    pairs = []
    for label, name in enumerate(names):
        parts = [word for word in words(uncamelled(name)).split() if word not in FILLERS]
        if len(parts) == 1 and len(parts[0]) > 5:
            pairs += [(parts[0][:length].upper(), label) for length in (3, 4)]
        elif len(parts) > 1:
            pairs.append((_initials(parts), label))
    acronyms = {name: label for label, name in enumerate(names) if len(name) > 2 and _ACRONYM.fullmatch(name)}
    return {form: label for form, label in owners(pairs).items() if label >= 0}, acronyms


def _initials(parts: list[str]) -> str:
    return "".join(part[0] for part in parts).upper()
