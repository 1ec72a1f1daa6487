"""What the usual words in a file's path, or in a column's name, say of its run."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from labelparse.replies.columns.roles import ANSWER_WORDS, name_words, names_model, usual_columns

_PAIR = re.compile(r"(?:^|(?<=[/_,]))((?:num_|n_)?[A-Za-z]+)=(.*?)(?=[_,](?:num_|n_)?[A-Za-z]+=|/|$)")
_COMMA_PAIR = re.compile(r"(?:^|(?<=[/,]))(\w+)=([^,/]*)")
_MODEL_KEYS = ("engine", "judge", "judge_model")
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_WORD_START = r"(?i)(?<![a-z\d])(?<!\d\.)"
_SHOTS = [  # In order of trust, since the 3 in `llama-3_shot5` is no number of shots.
    re.compile(_WORD_START + rf"(\d+|(?:{'|'.join(_COUNTS)})[-_ ]?)shots?(?![a-z])"),
    re.compile(_WORD_START + r"(?:few|num|n|k)?[-_ ]?(?:few)?shots?[-_ =]?k?(\d{1,4})(?![\da-z]|\.\d)"),
    re.compile(_WORD_START + r"(\d+)[-_ ]shots?(?![a-z])"),
]
_FEW_SHOT = re.compile(_WORD_START + r"few[-_ ]?shots?(?![a-z])")
_REPEAT = re.compile(_WORD_START + r"(?:seed|trial|rep|repeat|repetition|replicate)[-_ =]?(\d+)(?![a-z\d])")
_TOKEN = re.compile(r"([-_/ ,.+]*)((?:[^-_/ ,.+]|(?<=\d)\.(?=\d))+)")
_VERSION = re.compile(
    r"(?i)[vra]?\d[\d.]{0,7}[a-z]?|\d+x\d+b|\d+[bkm](:.*)?|[a-z]?\d+[a-z]?:.*|mini|nano|pro|max|plus|turbo|lite|flash"
    r"|ultra|air|chat|instruct|it|hf|base|preview|latest|exp|coder|math|vl|vision|small|medium|large|xl|xxl|oss|distill"
    r"|next|nemo"
)
_PART = re.compile(
    r"(?i)(?:^|(?<=[-_./ ]))(?:\d+-of-\d+|(?:part|shard|chunk|batch|rank)[-_. ]?\d[\da-f-]*|[0-9a-f]{32}-\d+)(?![a-z])"
    r"|(?:^|(?<=/))[\d.]+$"
)
_NUMBERING = re.compile(r"(?i)\d+|(?=.*\d)[\da-f]{6,}|\d+T\d+")
_SAMPLE = re.compile(r"(?:r|s|run|sample|try|trial|seed)?\d+")
PROMPT_WORD = re.compile(
    r"(?:zero|few|one)?(?:shots?|cot)|\d+shots?|zero|few|zs|fs|icl|rag|direct|vanilla|baseline|standard|persona"
    r"|prompts?\d*|temp(?:erature)?[=\d.]*|(?:no)?think(?:ing)?|reasoning|swap(?:ped)?"
)
SPLITS = {"train", "dev", "val", "valid", "validation", "test"}


@dataclass
class RunName:
    """A name. What is understood of it moves from `text` to `roles`."""

    text: str
    roles: dict[str, Any] = field(default_factory=dict)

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

    def tokens(self) -> set[str]:
        """The words of the name in lower case, apart from those of its model."""
        return tokens_of(self._masked()) - {"\0"}

    def unnumbered(self) -> str:
        """The name less the numbers, dates and hashes that stand alone in it, apart from those of its model."""
        tokens = _TOKEN.findall(_PART.sub("", self._masked()))
        return "".join(gap + token for gap, token in tokens if not _NUMBERING.fullmatch(token)).replace(
            "\0", self.model
        )

    def keeping(self, wanted: Collection[str], model: bool = False) -> str:
        """The name with only some of its `tokens`, and with its model if asked."""
        segments = []
        for segment in self._masked().split("/"):
            kept = ""
            for gap, token in _TOKEN.findall(segment):
                if token.lower() in wanted or (model and token == "\0"):
                    kept += gap[-1:] + token if kept else token
                    model = model and token != "\0"  # A folder and its file may both name the model.
            segments.append(kept.replace("\0", self.model))
        return "/".join(segment for segment, _ in groupby(filter(None, segments)))

    def _masked(self) -> str:
        """The text with its model as one token, a null character."""
        return self.text.replace(model, "\0") if (model := self.model) else self.text


def tokens_of(text: str) -> set[str]:
    """The words of a path, in lower case."""
    return {token.lower() for _, token in _TOKEN.findall(text)}


def take_pairs(name: RunName) -> None:
    """Take out the roles that are written as `model=gpt-4o_shots=5` or `model=gpt-4o,num_shots=5`."""
    pair = _COMMA_PAIR if re.search(r",\w+=", name.text) else _PAIR
    for match in reversed(list(pair.finditer(name.text))):
        roles = (role for role in ("model", "task", "shots") if usual_columns(role, [match[1]]))
        role = "model" if match[1].lower() in _MODEL_KEYS else next(roles, None)
        if role and (role != "shots" or match[2].isdigit()):
            name.roles[role] = int(match[2]) if role == "shots" else match[2]
            name.text = name.text[: match.start()] + name.text[match.end() :]


def take_shots(names: Collection[RunName]) -> None:
    """Take out the number of shots, if every name has one."""
    found = [next((counts[-1] for form in _SHOTS if (counts := form.findall(name.text))), "") for name in names]
    for name, text in zip(names, found, strict=True) if all(found) else ():
        count = text.lower().rstrip("-_ ")
        name.roles.setdefault("shots", int(count) if count.isdigit() else _COUNTS.index(count))
        for form in (*_SHOTS, _FEW_SHOT):
            name.text = form.sub("", name.text)


def take_repeats(names: Sequence[RunName]) -> None:
    """Take out a number such as a seed, if every name has one and they differ."""
    found = [next(iter(_REPEAT.findall(name.text)), "") for name in names]
    for name, number in zip(names, found, strict=True) if all(found) and len(set(found)) > 1 else ():
        name.roles["repeat"] = number
        name.text = _REPEAT.sub("", name.text)


def are_prompts(names: Iterable[set[str]]) -> bool:
    """Whether most of some names, each given as its words, say how a model was prompted or on which split."""
    flags = [any(map(PROMPT_WORD.fullmatch, tokens)) or (bool(tokens) and tokens <= SPLITS) for tokens in names]
    return 2 * sum(flags) >= len(flags)


def column_runs(titles: Mapping[str, str], has_model: bool) -> dict[str, dict[str, Any]]:
    """The model, shots, condition or repeat of each of several outputs, by what tells its title from the others."""
    names = [RunName(re.sub(r"\([\d.]+s?\)", "", title)) for title in titles.values()]  # Without a duration.
    take_shots(names)
    common = set.intersection(*(name.tokens() for name in names))
    are_models = not has_model and all(name.model for name in names)
    are_conditions = has_model or are_prompts(name.tokens() - common for name in names)
    for name in names:
        own = {token for token in name.tokens() if not set(name_words(token)) <= ANSWER_WORDS | {"content", "text"}}
        rest = name.keeping(own - common, model=not are_models)
        if are_models:
            name.roles |= {"model": name.model, "condition": rest}
        elif len(names) > 2 and _SAMPLE.fullmatch(rest):
            name.roles["repeat"] = rest
        elif are_conditions:
            name.roles["condition"] = rest
        elif rest or "shots" not in name.roles:
            name.roles["model"] = name.keeping(own, model=True) or name.text
    if len({tuple(name.roles.items()) for name in names}) < len(names):
        return {output: {"condition" if has_model else "model": output} for output in titles}
    return {output: name.roles for output, name in zip(titles, names, strict=True)}
