"""New rows from old ones, by changes whose effect on the reading is known."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from labelparse.parsing.lexicon import WORD_CLASSES
from labelparse.parsing.normalize import fold
from labelparse.parsing.verdict.mentions import KEY, KEY_AND_TEXT, NAME, NUMBER, TEXT, VARIANT
from training.examples import mentions_of
from training.rows import Row
from training.templates import LABEL_WORDS, PHRASES, Writer

_SENTENCE = re.compile(r"(?<![^\s])[A-Z][a-z]+ [a-z ,]{25,160}\.")
_VERDICT_WORD = re.compile(
    r"answer|option|attitude|sentiment|classif|categor|rating|score|therefore|choice|correct|wrong|better|best|none|neither|cannot|unable|sorry|however|wait|actually|\bnot?\b"
)
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}\.) (?=[A-Z])|\n\n")
_VERDICT_LINE = re.compile(r"\n[*# ]*\w[\w ]{1,20}\**: ?[*\[( ]*\Z")
_WORD = re.compile(r"(?<![\w'])[a-z]{4,}(?![\w':])")
_WRAPPINGS = ("**{}**", '"{}"', "'{}'", "({})", "[{}]", "[[{}]]", "*{}*", "`{}`")


def plain_sentences(rows: Sequence[Row]) -> list[str]:
    """Sentences from the middle of replies that name no label and state no verdict, to pad other replies with."""
    labels = {word for row in rows if isinstance(row.labels, list) and len(row.labels) < 8 for word in row.labels}
    taboo = {word.lower() for word in labels | set(LABEL_WORDS)} - {"a"}
    found = (sentence for row in rows for sentence in _SENTENCE.findall(row.output[:1500], 40))
    plain = (sentence for sentence in found if not _VERDICT_WORD.search(sentence.lower()))
    return sorted({sentence for sentence in plain if taboo.isdisjoint(re.findall(r"\w+", sentence.lower()))})


class Augmenter:
    """Each change gives a new row, or None where it does not apply."""

    def __init__(self, random: Random, sentences: Sequence[str]) -> None:
        self.random = random
        self.sentences = sentences or PHRASES["filler"]

    def variants(self, row: Row, count: int, is_own: bool) -> Iterator[Row]:
        """Up to `count` rows, each changed once or twice. The project's own are short, so they get more padding."""
        changes: list[Callable[[Row], Row | None]] = [self.restyle, self.rename, self.wrap, self.pad, self.cut]
        changes += [self.forget_options, self.forget_options, self.renumber, self.loop, self.lengthen]
        changes += [self.everyday_label] * (3 if row.why == "refusal" else 1)
        if is_own:
            changes += [self.rename, self.rename, self.pad, self.pad]
        if not row.multiple:
            changes += [
                self.run_on,
                self.surround,
                self.undo,
                self.cut_early,
                self.cut_early,
                self.change_verdict,
                self.off_list,
            ]
        for _ in range(count):
            changed, left = row, self.random.choice((1, 2))
            for change in self.random.sample(changes, 5):
                if left and (new := change(changed)):
                    changed, left = new, left - 1
            if changed is not row:
                yield changed

    def restyle(self, row: Row) -> Row | None:
        """Lower case, no Markdown, other line breaks, or no full stop."""
        style, text = self.random.randrange(4), row.output
        text = (text.lower(), re.sub(r"[*#]", "", text), text.replace("\n\n", "\n"), text.rstrip(". \n"))[style]
        return replace(row, output=text) if text != row.output else None

    def forget_options(self, row: Row) -> Row | None:
        """The same reply where only the keys are known, if it gives its answer by key."""
        if not isinstance(row.labels, dict) or not row.reading:
            return None
        kinds = [
            kind for _, _, label, kind in mentions_of(row) if label >= 0 and list(row.labels)[label] in row.reading
        ]
        is_keyed = kinds and (kinds[0] == KEY_AND_TEXT or {KEY, KEY_AND_TEXT} >= set(kinds))
        return replace(row, labels=list(row.labels)) if is_keyed else None

    def renumber(self, row: Row) -> Row | None:
        """The same reply with numbers for keys in place of letters."""
        keys, text = list(row.labels), fold(row.output)
        mentions = [each for each in mentions_of(row) if each[2] >= 0 and each[3] != TEXT]
        if row.multiple or not mentions or not all(len(key) == 1 and key.isalpha() for key in keys):
            return None
        if any(kind not in (KEY, KEY_AND_TEXT) or text[start] != keys[label] for start, _, label, kind in mentions):
            return None
        numbers = {key: str(number) for number, key in enumerate(keys, 1)}
        labels = (
            {numbers[key]: row.labels[key] for key in keys} if isinstance(row.labels, dict) else [*numbers.values()]
        )
        output = _replaced(row, [(start, start + 1, numbers[keys[label]]) for start, _, label, _ in mentions])
        return replace(row, output=output, labels=labels, reading=numbers.get(str(row.reading)))

    def rename(self, row: Row) -> Row | None:
        """The same reply about other labels, which may be of another kind: letters, numbers or options' texts."""
        mentions = [each for each in mentions_of(row) if each[2] >= 0]
        named = list(dict.fromkeys(label for _, _, label, _ in mentions))
        are_words = all(kind in (NAME, VARIANT, TEXT, KEY_AND_TEXT) for *_, kind in mentions)
        if not mentions or not are_words or row.implied or row.why == "off-list" or len(named) > 4:
            return None
        writer = Writer(self.random, self.sentences, least=len(named))
        old = list(row.labels)
        new = dict(zip((old[label] for label in named), writer.cast, strict=False))
        readings = row.reading if isinstance(row.reading, list) else [row.reading] if row.reading else []
        if not set(readings) <= new.keys():
            return None
        text = _replaced(row, [(start, end, writer.mention(new[old[label]])) for start, end, label, _ in mentions])
        reading = (
            [new[each] for each in readings] if isinstance(row.reading, list) else row.reading and new[row.reading]
        )
        return replace(row, output=text, labels=writer.labels, reading=reading)

    def wrap(self, row: Row) -> Row | None:
        """Every mention that stands free, in quotes or brackets or bold."""
        text, wrapping = fold(row.output), self.random.choice(_WRAPPINGS)
        mentions = mentions_of(row) if row.reading else []
        free = [(a, b) for a, b, _, kind in mentions if text[a - 1 : a] in " \n" and text[b : b + 1] in ".,\n"]
        return (
            replace(row, output=_replaced(row, [(a, b, wrapping.format(text[a:b])) for a, b in free])) if free else None
        )

    def pad(self, row: Row) -> Row | None:
        """Sentences that say nothing, before, after or between the reply's own."""
        text = row.output
        if "<" in text or "{" in text or row.why in ("off-list", "refusal"):
            return None
        places = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
        place = self.random.choice(places + [len(text)] * (1 + text.rstrip().endswith(".")) * bool(row.reading))
        padding = self._padding()
        if place == len(text):
            return replace(
                row, output=text + self.random.choice(("\n\n", "\n", " " if text.endswith(".") else "\n")) + padding
            )
        gap = " " if place and text[place - 1] == " " else "\n\n"
        return replace(row, output=f"{text[:place]}{padding}{gap}{text[place:]}")

    def cut(self, row: Row) -> Row | None:
        """A reply that opens with its answer and closes on no other, cut off in its explanation."""
        mentions = mentions_of(row)
        if row.multiple or not mentions or mentions[0][0] > 25 or len(row.output) < mentions[0][1] + 20:
            return None
        may_be_a_list = row.reading in ("A", "a", "1") and len(mentions) > 1
        if mentions[0][2] < 0 or list(row.labels)[mentions[0][2]] != row.reading or may_be_a_list:
            return None
        text, least = fold(row.output), mentions[0][1] + (40 if len(mentions) > 1 else 6)
        return replace(row, output=text[: self.random.randrange(min(least, len(text) - 1), len(text))])

    def loop(self, row: Row) -> Row | None:
        """A reply that repeats its last line, or all of itself, as a model does when it is stuck."""
        text = row.output.strip()
        if "<" in text or len(text) > 600 or not mentions_of(row) or self.random.random() < 0.6:
            return None
        repeated = self.random.choice((text, text.rpartition("\n")[2]))
        gap = self.random.choice(("\n", "\n\n", " " if text.endswith(".") else "\n"))
        tail = (gap + repeated) * self.random.choice((2, 3, 6, 15))
        return replace(row, output=text + tail + (gap + repeated)[: self.random.randrange(len(repeated) + 1)])

    def lengthen(self, row: Row) -> Row | None:
        """A long reply with its middle paragraphs several times over, so that it has many mentions."""
        paragraphs = row.output.strip().split("\n\n")
        if "<" in row.output or len(paragraphs) < 4 or len(mentions_of(row)) < 4:
            return None
        first, *middle, last = paragraphs
        return replace(row, output="\n\n".join([first, *middle * self.random.choice((2, 3, 5)), last]))

    def everyday_label(self, row: Row) -> Row | None:
        """The same reply with one of its own words as one more class name, which it then uses in the everyday sense."""
        is_prose = len(row.output) > 40 and not row.implied and "{" not in row.output
        are_names = isinstance(row.labels, list) and min(map(len, row.labels)) > 1
        if not is_prose or not are_names or not (row.reading or row.why in ("refusal", "no-answer")):
            return None
        taken = " ".join(row.labels).lower()
        words = [word for word in _WORD.findall(row.output.lower()) if word[:4] not in taken]
        if not (words := [word for word in words if word not in WORD_CLASSES]):
            return None
        return replace(row, labels=[*row.labels, self.random.choice(words)])

    def cut_early(self, row: Row) -> Row | None:
        """A long reply that ends on its answer, cut off after it names other labels and before it names that one."""
        mentions = mentions_of(row)
        own = [start for start, _, label, _ in mentions if label >= 0 and list(row.labels)[label] == row.reading]
        if not own or row.implied or len(row.output) - own[-1] > 120 or own[0] < max(200, mentions[0][1] + 80):
            return None
        text = fold(row.output)[: self.random.randrange(mentions[0][1] + 10, own[0] - 60)]
        return replace(row, output=text, reading=None, why="no-answer")

    def change_verdict(self, row: Row) -> Row | None:
        """Another label in a last line such as "Answer: B", which stands whatever came before it."""
        mentions, text = mentions_of(row), fold(row.output).rstrip()
        if len(mentions) < 2 or not row.reading or row.implied:
            return None
        start, end, label, kind = mentions[-1]
        is_verdict = label >= 0 and list(row.labels)[label] == row.reading and _VERDICT_LINE.search(text, 0, start)
        if not is_verdict or kind not in (NAME, KEY, NUMBER) or len(text) - end > 4 or start - mentions[-2][1] < 60:
            return None
        other = self.random.choice(list(row.labels))
        return replace(row, output=_replaced(row, [(start, end, other)]), reading=other)

    def run_on(self, row: Row) -> Row | None:
        """An answer, and then invented examples with answers of their own."""
        if not row.reading or row.implied or len(row.output) > 500 or "<" in row.output:
            return None
        text, writer = row.output.rstrip(), self._writer(row)
        answers = [each for each in mentions_of(row) if each[2] >= 0]
        header = self.random.choice(PHRASES["new-example"])
        for _ in range(self.random.choice((1, 1, 2, 3))):
            other = self.random.choice(list(row.labels))
            if len(answers) == 1 and self.random.random() < 0.6:  # in the words of the first
                answer = _replaced(row, [(*answers[0][:2], other)]).strip()
            else:
                answer = other
            text += writer.fill(header) + answer
        return replace(row, output=text + (writer.fill(header)[:-4] if self.random.random() < 0.3 else ""))

    def surround(self, row: Row) -> Row | None:
        """An echoed prompt or someone else's verdict before an answer, or a remark on another label after it."""
        if not isinstance(row.reading, str) or row.implied or "<" in row.output or len(row.labels) < 2:
            return None
        writer, mentions = self._writer(row), mentions_of(row)
        if len({label for _, _, label, _ in mentions}) != 1 or (len(mentions) > 1 and len(row.output) > 300):
            return None
        if self.random.random() < 0.5:
            return replace(row, output=f"{writer.fill('«before-answer»')}\n\n{row.output.lstrip()}")
        return replace(row, output=f"{row.output.rstrip()}\n\n{writer.fill('«after-answer»')}")

    def undo(self, row: Row) -> Row | None:
        """The only mention joined to another label by "or", or replaced by a word that is no label."""
        mentions = mentions_of(row)
        if not isinstance(row.reading, str) or row.implied or len(mentions) != 1 or len(row.labels) < 2:
            return None
        start, end, _, kind = mentions[0]
        if (
            kind not in (NAME, KEY)
            or not row.output.isascii()
            or row.output[end : end + 1] not in ("", ".", "\n", "*", "]")
        ):
            return None
        writer, said = self._writer(row), row.output[start:end]
        if kind == NAME and self.random.random() < 0.3:
            return replace(
                row, output=_replaced(row, [(start, end, writer.fill("«stranger»"))]), reading=None, why="off-list"
            )
        joined = said + self.random.choice(PHRASES["joint"]) + writer.cast[1]
        return replace(row, output=_replaced(row, [(start, end, joined)]), reading=None, why="ambiguous")

    def off_list(self, row: Row) -> Row | None:
        """A word that is no label in place of every mention of the answer. The labels that remain are not chosen."""
        mentions = mentions_of(row)
        own = [each for each in mentions if each[2] >= 0 and list(row.labels)[each[2]] == row.reading]
        if not own or len(own) == len(mentions) or row.implied or any(kind not in (NAME, VARIANT) for *_, kind in own):
            return None
        word = self.random.choice(PHRASES["stranger"])
        if any(word.lower() in label.lower() for label in row.labels):
            return None
        return replace(row, output=_replaced(row, [(a, b, word) for a, b, _, _ in own]), reading=None, why="off-list")

    def _writer(self, row: Row) -> Writer:
        assert isinstance(row.reading, str)
        return Writer(self.random, self.sentences, row.labels, row.reading)

    def _padding(self) -> str:
        return " ".join(self.random.choices(self.sentences, k=self.random.choice((1, 1, 2, 4, 10))))


def _replaced(row: Row, changes: Sequence[tuple[int, int, str]]) -> str:
    text = fold(row.output)
    for start, end, new in reversed(changes):
        text = text[:start] + new + text[end:]
    return text
