"""What the names of columns and files suggest. A suggestion is checked against the contents before it is used."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from labelparse._util.escaping import printable
from labelparse.replies.values import column_key

# For each role, tiers of usual names. A column of an earlier tier wins.
_USUAL = {
    "output": [
        "output",
        "response completion reply generation generated_text prediction pred outputs responses completions"
        " generations predictions model_output model_outputs model_response model_answer model_reply llm_output"
        " llm_response llm_answer raw_output raw_response raw_reply raw_completion output_text response_text",
    ],
    "gold": [
        "gold",
        "gold_label gold_answer target label answer truth ground_truth true_label true_answer correct_answer"
        " correct_label answer_key expected expected_output expected_label expected_answer reference y_true gt cop",
    ],
    "targets": [],
    "model": ["model", "model_name model_id llm"],
    "shots": ["shots", "n_shots num_shots n_shot num_fewshot shot k_shot k_shots shot_count num_shot nshot fewshots"],
    "task": ["task", "task_name dataset dataset_name benchmark"],
    "condition": ["condition"],
    "repeat": ["repeat", "epoch repetition trial"],
    "item": [
        "item",
        "item_id example_id question_id sample_id doc_id instance_id custom_id qid",
        "id",
        "idx",
        "index",
    ],
    "labels": ["labels", "label_set label_names classes candidate_labels"],
    "options": ["options", "choices"],
    "finish_reason": ["finish_reason", "stop_reason"],
    "reading": ["reading"],
    "failed": ["failed"],
    "error": ["error"],
    "extracted": ["extracted", "extracted_answer parsed_answer extracted_label parsed_label"],
}
_TIERS = {role: [{column_key(name) for name in tier.split()} for tier in tiers] for role, tiers in _USUAL.items()}
ROLES = tuple(_USUAL)
KNOWN = frozenset(key for tiers in _TIERS.values() for tier in tiers for key in tier)
"""The `column_key` of every usual name."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_REPLY = _set("output out response resp reply replie completion generation generated gen raw continuation decoded")
DERIVED = _set("parsed extracted cleaned clean processed postprocessed normalized normalised filtered mapped")
_PREDICTION = DERIVED | _set(
    "pred prediction predicted predict vote guess verdict decision judgment judgement winner selected chosen"
    " classification hyp result score rating grade"
)
_ANSWER = _set("answer ans label class")
_GOLD = _set("gold golden truth groundtruth gt target expected reference ref actual ideal true solution cop")
# These mean gold only beside a word for an answer.
_RIGHT = _set("correct right real standard std human manual expert original key")
SPEAKER = _set("model llm lm ai assistant judge agent bot final")
_INPUT = _set(
    "prompt input question query instruction context sentence premise hypothesis passage article document claim"
    " statement system story title problem source src request demonstration demo"
)
_REASONING = _set("reasoning reason rationale explanation cot thinking thought justification analysis")
_METADATA = _set(
    "token time timestamp latency second sec duration cost length len count num n prob probability probabilitie"
    " logprob logit confidence is has format type file path dir url mode method status error finish stop usage acc"
    " accuracy correctness match em f1 lang language hash logp ppl perplexity loss entropy metric flag name"
)
_GOLD_OR_PREDICTED = _set("gold true expected actual pred predicted")
_CLASSES = _set("type language lang status")
_ID = _set("id idx index uid uuid pid key no number")
_CONTAINER = _set("text content value message body str string")
ANSWER_WORDS = _REPLY | _PREDICTION | _ANSWER
GENERIC_WORDS = ANSWER_WORDS | _set("model llm full text content judge grader evaluator")
ROLE_WORDS = GENERIC_WORDS | _GOLD | _RIGHT
"""Words that say what a column is for, and not which question it is about."""
REORDERED = re.compile(r"(?i)swap|revers|flip|shuffl|permut|rotat|backward|(?<![a-z])(?:order|b_?a(?![a-z]))")
"""In the name of a column that was made with the options in another order."""
_REPEAT = _set("seed run trial rep repeat repetition replicate iteration iter sample attempt epoch")

Kind = Literal["reply", "prediction", "model", "answer", "gold", "input", "reasoning", "id", "other", "unknown"]
"""What a name says that a column holds. An `answer` may be the model's or the right one, and a `model` column is named
after the model whose replies it holds."""
REPLY_KINDS = ("reply", "prediction", "model")

_FAMILIES = (
    "gpt|davinci|claude|gemini|gemma|llama|llava|mistral|mixtral|ministral|magistral|qwen|deepseek|glm|baichuan|intern"
    "(?:lm|vl)|falcon|vicuna|alpaca|olmo|pythia|granite|grok|zephyr|smollm|kimi|minimax|ernie|sonnet|haiku|nemotron"
    "|wizardlm|tulu|dolly|jamba|dbrx|exaone|doubao|hunyuan|moonshot|minicpm|gigachat|unifiedqa|openchat|idefics|blip"
)
_SHORT_FAMILIES = "phi|yi|t5|t0|flan|bloomz?|opt|palm|bard|opus|o[134]|qwq|aya|mpt|command|nova|solar"
_MODEL = re.compile(rf"(?i){_FAMILIES}|(?<![a-z])(?:{_SHORT_FAMILIES})(?![a-z])|(?<![a-z\d])\d+(?:\.\d+)?b(?![a-z])")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")
_SETTING = re.compile(
    r"temperature|reasoningeffort|revision|checkpoint"
    r"|prompt(?:ing)?(?:version|type|name|strategy|style|variant|format|mode|method)"
)


def usual_names(role: str, chosen: Iterable[str] = ()) -> list[str]:
    """The names that a role's column may have, after those that the user chose."""
    return [*filter(None, chosen), *" ".join(_USUAL[role]).split()]


def flag(role: str, name: str) -> str:
    """The flag that gives a field a role, quoted for a shell."""
    return "--column " + shlex.quote(printable(f"{role}={name}"))


def usual_columns(role: str, names: Iterable[str]) -> list[str]:
    """Those of some columns that have the likeliest of a role's usual names."""
    keys = {name: column_key(name) for name in names}
    return next(filter(None, ([name for name, key in keys.items() if key in tier] for tier in _TIERS[role])), [])


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """A name's words, in lower case and in the singular: `rawResponses_2` has `raw`, `response` and `2`."""
    found = (word.lower() for word in _WORD.findall(name))
    return tuple(word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "sui" else word for word in found)


def names_model(name: str) -> bool:
    """Whether a name holds that of a well-known family of models, or a size such as `7B`."""
    return bool(_MODEL.search(name))


def is_setting(name: str) -> bool:
    """Whether a column says how a run was made, so that its values are never scored as one."""
    return bool(_SETTING.fullmatch(column_key(name)))


def is_repeat(name: str) -> bool:
    """Whether a column, such as `seed` or `trial`, numbers the samples of one run."""
    return not _REPEAT.isdisjoint(name_words(name))


@lru_cache(maxsize=4096)
def kind_of(*path: str) -> Kind:
    """What the name of a column, or the keys that lead to a nested field, say that it holds."""
    words = set(name_words(path[-1]))
    if len(path) == 1 or not (words <= _CONTAINER | _ANSWER or names_model(path[-1])):
        return _kind_of_name(path[-1])
    # A key that says little takes its kind from the keys above it, as in `response.text` and `gold.label`.
    outer = kind_of(*path[:-1])
    if words & _ANSWER and outer in ("reply", "model"):
        return "prediction"
    if outer in ("unknown", "id") or (words & _ANSWER and outer == "input"):
        return _kind_of_name(path[-1])
    return outer


def _kind_of_name(name: str) -> Kind:
    """The first rule that fits decides. The last noun counts most: a `response_prompt` is a prompt."""
    ordered = name_words(name)
    words = set(ordered)
    noun = next((word for word in reversed(ordered) if word.isalpha() and word not in _CONTAINER), "")
    answer = words & (_ANSWER | {"option", "choice", "letter"})
    if len(words) == 1 and words <= _CLASSES:
        return "unknown"
    if not words or _is_metadata(ordered, noun):
        return "other"
    if noun in _INPUT or (noun == "model" and words & _GOLD):
        return "input"
    if noun in _REASONING and not words & (ANSWER_WORDS - {"raw"}):
        return "reasoning"
    if words >= {"true", "false"}:  # It may say whether the reply was right.
        return "unknown"
    if words & (_REPLY | {"model", "llm", "pred", "predicted"}) or names_model(name):
        words -= {"solution"}  # A `generated_solution` is not the data set's.
    is_right = words & _RIGHT and not (words & SPEAKER and "original" in words)
    if words & _GOLD or (is_right and (answer or words & {"score", "rating", "output", "response"})):
        return "gold"
    if "correct" in words:
        return "answer" if len(words) == 1 else "other"
    if noun in _ID and not answer and not words & _PREDICTION:
        return "other" if words & (_REPLY | {"request", "run", "batch", "model", "prompt"}) else "id"
    if words & _REPLY and not words & DERIVED:
        return "prediction" if words & _ANSWER and not words & {"raw", "generated"} else "reply"
    if words & _PREDICTION or (answer and (words & SPEAKER or names_model(name))):
        return "prediction"
    if words & _ANSWER or words == {"y"}:
        return "answer"
    return "model" if names_model(name) else "unknown"


def _is_metadata(ordered: tuple[str, ...], noun: str) -> bool:
    """`response_time` and `answer_type` are metadata, but `true_language` and `label_name` hold labels."""
    words = set(ordered)
    is_class = ordered[0] in _GOLD_OR_PREDICTED and words & _METADATA <= _CLASSES and not words & (_ANSWER | _REPLY)
    return bool(words & _METADATA) and not is_class and not (noun == "name" and words & _ANSWER)
