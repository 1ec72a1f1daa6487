"""What the report's terms and parsers mean, for a reader who has not seen the docs."""

import re
from collections.abc import Iterable

from labelparse.analysis.analysis import Analysis

PARSERS = {
    "exact": "the whole reply must be a label",
    "substring": "the first label in the list that occurs anywhere in the reply",
    "regex": "the first mention of a label, as a whole word",
    "last": "the last mention of a label, as a whole word",
    "fuzzy": "the label spelled most like the answer",
    "default": "labelparse's own, which finds the label that the reply commits to",
    "llm": "a language model reads every reply",
    "default+llm": "a language model reads the replies in which default finds no label",
}

TERMS = {
    "parser": "the code that turns a model's reply into a label",
    "annotation": "a reply's label as read separately, by a person or a model",
    "gold": "an item's correct label",
    "reference": "a reply's label as a person or a model annotated it, and otherwise the default parser's answer",
    "F1": "precision and recall combined, and averaged over classes (macro-F1)",
    "micro-F1": "the harmonic mean of precision and recall over all labels of all replies",
    "accuracy": "the share of replies that match gold",
    "exact match": "the share of replies whose whole set of labels matches gold",
    "95% interval": "the uncertainty that comes from which items were sampled",
    "PFR": "parse failure rate, the share of replies in which a parser finds no label; these score as wrong",
    "⊥": "no label",
    "truncated": "the share of replies that the token limit cut off",
    "range": "the lowest and highest score under any parser but exact, which finds no label in a sentence",
    "bias": "a parser's score minus the score by the reference",
    "misread": "the share of replies given a label that the reference does not give",
    "other label": "the share of replies given a label that the reference does not give",
    "disagrees": "the share of replies on which a parser and the reference differ in any way",
    "n": "the number of replies, or of items in a comparison",
    "shots": "the number of demonstrations in the prompt",
    "Holm p": "the p-value after Holm's correction for the number of comparisons",
    "test": "paired where both sides name the same items, and otherwise unpaired",
    "Cohen's d": "the difference in units of its standard deviation over items",
    "precision": "the share of the replies given a label that have it as gold",
    "recall": "the share of the replies with a gold label that are given it",
    "MAE": "mean absolute error against gold",
    "kappa": "agreement beyond chance, where 1 is perfect",
    "Spearman": "rank correlation with gold",
    "signature": "the release, settings and labels that reproduce a parser's answers",
}

REASONS = {
    "empty": "the reply is empty",
    "no-answer": "no answer found",
    "ambiguous": "several labels are offered",
    "off-list": "the answer is not among the labels",
    "refusal": "the model refuses",
    "truncated": "truncated at the token limit",
    "unsure": "the parser's confidence is too low",
    "raised": "the parser raised an exception",
    "not-a-label": "the parser returned something else",
}
"""Why a parser gives no label."""


def terms_in(texts: Iterable[str]) -> list[str]:
    """The terms that occur in any of the texts as whole words."""
    text = "\n".join(texts)
    return [term for term in TERMS if re.search(rf"(?<![\w-]){re.escape(term)}s?(?![\w-])", text, re.IGNORECASE)]


def parser_meanings(*analyses: Analysis) -> dict[str, str]:
    """Each parser of some tasks, the user's own included."""
    groups = (group for analysis in analyses for group in analysis.task.groups)
    signatures = {name: text for group in groups for name, text in group.signatures.items()}
    meanings = {name: f"your parser, {text}" for name, text in signatures.items()} | PARSERS
    return {name: meanings.get(name, "answers stored in your files") for each in analyses for name in each.parsers[1:]}
