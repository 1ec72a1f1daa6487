"""The fields among which the reply, the gold and the stored predictions are chosen, since all look like answers."""

from collections.abc import Collection, Sequence

from labelparse.parsing.result import REASONS
from labelparse.replies.columns.fields import SampledField, TableSample
from labelparse.replies.columns.roles import DERIVED, REPLY_KINDS, SPEAKER
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import RawRow, as_collection, as_text, column_key


class FreeFields:
    """The fields of a table that have no other role. `joined` names the columns that a gold file added."""

    def __init__(
        self, file: str, fields: list[SampledField], settings: ReadSettings, joined: Collection[str], scoring: bool
    ) -> None:
        self.file, self.settings, self.scoring = file, settings, scoring
        self.all = fields
        self.filled = [field for field in fields if field.filled]
        self.own = [field for field in self.filled if field.keys[0] not in joined]
        self.has_gold_file = bool(joined)
        self.warnings: list[str] = []

    def of_kind(self, *kinds: str) -> list[SampledField]:
        """The table's own filled fields whose names suggest one of some kinds."""
        return [field for field in self.own if field.kind in kinds]

    def likely_labels(self, golds: Sequence[SampledField]) -> list[str]:
        """Labels to try the replies with. Numbers in gold may be positions, which replies need not use."""
        given = [str(label) for label in self.settings.labels or self.settings.gold_map.values() if label != ""]
        return given or [value for gold in golds if gold.bare and not gold.numeric for value in gold.values]


def correct_kinds(sample: TableSample) -> None:
    """Change the kind of the fields whose names are known to mislead."""
    runs = {field.run_words for field in sample.fields if field.kind == "reply" and not field.bare} - {()}
    expected = {field.words - {"expected"} for field in sample.fields if "expected" in field.words}
    for field in sample.fields:
        if "actual" in field.words and field.words - {"actual"} in expected:  # As a test names them.
            field.kind = "prediction" if field.bare else "reply"
        if field.kind == "answer" and field.run_words in runs:  # `cot_answer` beside `cot_response`
            field.kind = "prediction"
        key = column_key(field.name)
        # In Hugging Face data sets, `labels` holds each row's gold. Elsewhere it lists the label set.
        is_label_set = key == "labels" and not any(len(as_collection(cell) or ()) == 1 for cell in field.cells)
        is_reply_id = key == "answerid" and len(field.values) == len(field.filled) > 10
        # What `labelparse parse` wrote would score 100% as gold.
        is_ours = key in ("label", "parsedlabel") and all(_is_parsed(row, field.name) for row in sample.rows)
        is_score = field.words == {"correct"} and (field.boolean or field.numeric)
        if is_label_set or is_reply_id or is_ours or is_score:
            field.kind = "other"
    columns = {column_key(field.name): field for field in sample.fields if field.filled}
    has_gold = any(field.kind in ("gold", "answer") for field in sample.fields)
    if "instruction" in columns or ("input" in columns and not has_gold):
        _mark_training_target(columns, has_gold)
    if not has_gold:
        _mark_namesakes(sample.fields)


def _is_parsed(row: RawRow, name: str) -> bool:
    reason_name = name[: -len("label")] + "reason"
    reason = as_text(row.get(reason_name))
    return reason_name in row and (not reason if as_text(row.get(name)) else reason in (*REASONS, "failed"))


def _mark_training_target(columns: dict[str, SampledField], has_gold: bool) -> None:
    """In instruction-tuning data such as Alpaca's, `output` is the right answer and the model's is beside it."""
    output = columns.get("output")
    others = [field for field in columns.values() if field is not output and field.kind in REPLY_KINDS]
    if output and output.bare and any(not field.words & DERIVED for field in others):
        output.kind = "other" if has_gold else "answer"


def _mark_namesakes(fields: list[SampledField]) -> None:
    """Beside `llm_topic` or `predicted_topic`, a `topic` that has the same values, but not in every row, is gold."""
    unmarked = [field for field in fields if field.kind == "unknown" or field.words in ({"rating"}, {"verdict"})]
    by_words = {field.words: field for field in unmarked if field.categorical}
    for field in fields:
        twin = by_words.get(field.words - (SPEAKER - {"final"}) - {"pred", "predicted"}, field)
        if twin is not field and field.bare and field.among(twin.values) >= 0.5 and field.agreement(twin.answers) < 1:
            field.kind, twin.kind = "prediction", "answer"
