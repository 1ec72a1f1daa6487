"""What a file's path, or a column's name, says of its run: through `--pattern`, or in the usual words."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from labelparse.replies.columns.roles import ROLE_WORDS, names_model, usual_columns, words
from labelparse.replies.values import NoRepliesError

_FIELD = re.compile(r"\{(\w+)\}|(\*\*/|\*)")
_PAIR = re.compile(r"(?:^|(?<=[/_,]))((?:num_|n_)?[A-Za-z]+)=(.*?)(?=[_,](?:num_|n_)?[A-Za-z]+=|/|$)")
_COMMA_PAIR = re.compile(r"(?:^|(?<=[/,]))(\w+)=([^,/]*)")
_MODEL_KEYS = ("engine", "judge", "judge_model")
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_START = r"(?i)(?<![a-z\d])(?<!\d\.)"
_SHOTS = [
    re.compile(_START + form)
    for form in (
        rf"(\d+|(?:{'|'.join(_COUNTS)})[-_ ]?)shots?(?![a-z])",
        r"(?:few|num|n|k)?[-_ ]?(?:few)?shots?[-_ =]?k?(\d{1,4})(?![\da-z]|\.\d)",
        r"(\d+)[-_ ]shots?(?![a-z])",
    )
]
_FEW_SHOT = re.compile(_START + r"few[-_ ]?shots?(?![a-z])")
_REPEAT = re.compile(_START + r"(?:seed|trial|rep|repeat|repetition|replicate)[-_ =]?(\d+)(?![a-z\d])")
_TOKEN = re.compile(r"([-_/ ,.+]*)((?:[^-_/ ,.+]|(?<=\d)\.(?=\d))+)")
_VERSION = re.compile(
    r"(?i)[vra]?\d[\d.]{0,7}[a-z]?|\d+x\d+b|\d+[bkm](:.*)?|[a-z]?\d+[a-z]?:.*|mini|nano|pro|max|plus|turbo|lite|flash|ultra|air"
    r"|chat|instruct|it|hf|base|preview|latest|exp|coder|math|vl|vision|small|medium|large|xl|xxl|oss|distill|next|nemo"
)
_PART = re.compile(
    r"(?i)(?:^|(?<=[-_./ ]))(?:\d+-of-\d+|(?:part|shard|chunk|batch|rank)[-_. ]?\d[\da-f-]*|[0-9a-f]{32}-\d+)(?![a-z])"
    r"|(?:^|(?<=/))[\d.]+$"
)
PROMPT_WORDS = re.compile(
    r"(?:zero|few|one)?(?:shots?|cot)|\d+shots?|zero|few|zs|fs|icl|rag|direct|vanilla|baseline|standard|persona"
    r"|prompts?\d*|temp(?:erature)?[=\d.]*|(?:no)?think(?:ing)?|reasoning|swap(?:ped)?"
)
SPLITS = {"train", "dev", "val", "valid", "validation", "test"}
_SAMPLE = re.compile(r"(?:r|s|run|sample|try|trial|seed)?\d+")
_NUMBERING = re.compile(r"(?i)\d+|(?=.*\d)[\da-f]{6,}|\d+T\d+")


def pattern_columns(pattern: str, path: Path, strict: bool) -> dict[str, str]:
    """The values of a pattern's `{fields}` in the end of a path. `*` stands for any text within one name."""
    pieces, seen = [], set()
    for place, piece in enumerate(_FIELD.split(pattern.removeprefix("./"))):
        if place % 3 == 0:
            pieces.append(re.escape(piece))
        elif piece and place % 3 == 2:
            pieces.append("[^/]*" if piece == "*" else "(?:.*/)?")
        elif piece:
            if not piece.isidentifier():
                raise ValueError(f"--pattern: {{{piece}}} cannot be a column's name")
            value = r"\d+" if piece == "shots" else "[^/]+?"
            pieces.append(f"(?P={piece})" if piece in seen else f"(?P<{piece}>{value})")
            seen.add(piece)
    if not seen:
        raise ValueError("--pattern needs a field, as in '{model}/{task}_{shots}shot.json'")
    lazy = "(?:^|/)" + "".join(pieces) + r"(?:\.gz)?$"
    places = [each.absolute().as_posix() for each in (path, *(p for p in path.parents if p.suffix == ".zip"))]
    for text in places:
        if match := re.search(lazy, text):
            other = re.search(lazy.replace("[^/]+?", "[^/]+"), text)
            if other and other.groupdict() != match.groupdict():
                raise ValueError(
                    f"--pattern {pattern} fits {path} in two ways, {match.groupdict()} and {other.groupdict()};"
                    " write more of the name out"
                )
            return match.groupdict()
    raise (ValueError if strict else NoRepliesError)(f"{path} does not fit --pattern {pattern}")


@dataclass
class RunName:
    """A name, from which what is understood is taken out bit by bit."""

    text: str
    found: dict[str, Any] = field(default_factory=dict)

    def take_pairs(self) -> None:
        """Take roles that are written as `model=gpt-4o_shots=5` or `model=gpt-4o,num_shots=5`."""
        pair = _COMMA_PAIR if re.search(r",\w+=", self.text) else _PAIR
        for match in reversed(list(pair.finditer(self.text))):
            roles = (role for role in ("model", "task", "shots") if usual_columns(role, [match[1]]))
            role = "model" if match[1].lower() in _MODEL_KEYS else next(roles, None)
            if role and (role != "shots" or match[2].isdigit()):
                self.found[role] = int(match[2]) if role == "shots" else match[2]
                self.text = self.text[: match.start()] + self.text[match.end() :]

    @property
    def shots(self) -> int | None:
        for form in _SHOTS:
            if matches := form.findall(self.text):
                count = matches[-1].lower().rstrip("-_ ")
                return int(count) if count.isdigit() else _COUNTS.index(count)
        return None

    def take_shots(self) -> None:
        self.found.setdefault("shots", self.shots)
        for form in (*_SHOTS, _FEW_SHOT):
            self.text = form.sub("", self.text)

    @property
    def repeat(self) -> str | None:
        return next(iter(_REPEAT.findall(self.text)), None)

    def take_repeat(self) -> None:
        self.found["repeat"] = self.repeat
        self.text = _REPEAT.sub("", self.text)

    @property
    def model(self) -> str:
        """A well-known model's name with the version and size that follow it, or nothing."""
        found = ""
        for segment in self.text.split("/"):
            tokens = list(_TOKEN.finditer(segment))
            start = next((place for place, token in enumerate(tokens) if names_model(token[2])), None)
            if start is not None:
                end = start
                while end + 1 < len(tokens) and (_VERSION.fullmatch(after := tokens[end + 1][2]) or names_model(after)):
                    end += 1
                name = segment[tokens[start].start(2) : tokens[end].end()]
                if len(name) > len(found) and name.lower().startswith(found.lower()):  # `GPT/gpt-4o`
                    found = name
        return found

    @property
    def is_part(self) -> bool:
        """Whether it is numbered as one part of a table is."""
        return bool(_PART.search(self.text))

    def unnumbered(self) -> str:
        """The name less the numbers, dates and hashes that stand alone in it, apart from those of its model."""
        model = self.model
        text = _PART.sub("", self.text.replace(model, "\0") if model else self.text)
        kept = (gap + token for gap, token in _TOKEN.findall(text) if not _NUMBERING.fullmatch(token))
        return "".join(kept).replace("\0", model)

    def tokens(self) -> set[str]:
        """The words of the name in lower case, apart from those of its model."""
        return tokens_of(self.text.replace(self.model, "/") if self.model else self.text)

    def keeping(self, wanted: Collection[str], model: bool = False) -> str:
        """The name with only some of its `tokens`, and with its model if asked."""
        own = self.model
        pieces: list[str] = []
        folder = False
        for gap, token in _TOKEN.findall(self.text.replace(own, "\0") if own else self.text):
            folder |= "/" in gap
            if token.lower() in wanted or (model and token == "\0" and "\0" not in "".join(pieces)):
                pieces.append(("/" if folder else gap[-1:]) * bool(pieces) + token)
                folder = False
        segments = "".join(pieces).replace("\0", own).split("/")
        return "/".join(segment for segment, _ in groupby(segments))


def tokens_of(text: str) -> set[str]:
    """The words of a path, in lower case."""
    return {token.lower() for _, token in _TOKEN.findall(text)}


def are_prompts(names: Iterable[set[str]]) -> bool:
    """Whether most of some names, each given as its words, say how a model was prompted or on which split."""
    flags = [any(map(PROMPT_WORDS.fullmatch, tokens)) or (bool(tokens) and tokens <= SPLITS) for tokens in names]
    return 2 * sum(flags) >= len(flags)


def column_runs(titles: Mapping[str, str], has_model: bool) -> dict[str, dict[str, Any]]:
    """The model, shots, condition or repeat of each of several outputs, by what tells its title from the others."""
    names = {output: RunName(re.sub(r"\([\d.]+s?\)", "", title)) for output, title in titles.items()}  # Less a time.
    if all(name.shots is not None for name in names.values()):
        for name in names.values():
            name.take_shots()
    common = set.intersection(*(name.tokens() for name in names.values()))
    are_models = not has_model and all(name.model for name in names.values())
    are_conditions = has_model or are_prompts(name.tokens() - common for name in names.values())
    for name in names.values():
        own = {token for token in name.tokens() if not set(words(token)) <= ROLE_WORDS | {"content", "text"}}
        rest = name.keeping(own - common, model=not are_models)
        if are_models:
            name.found |= {"model": name.model, "condition": rest}
        elif len(names) > 2 and _SAMPLE.fullmatch(rest):
            name.found["repeat"] = rest
        elif are_conditions:
            name.found["condition"] = rest
        elif rest or "shots" not in name.found:
            name.found["model"] = name.keeping(own, model=True) or name.text
    if len({tuple(name.found.items()) for name in names.values()}) < len(names):
        return {output: {"condition" if has_model else "model": output} for output in names}
    return {output: name.found for output, name in names.items()}
