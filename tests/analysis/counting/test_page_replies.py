from collections import Counter
from itertools import chain

import numpy as np
import pytest

from labelparse.analysis.analysis import AnalysisOptions, analyse
from labelparse.analysis.counting.count import count
from labelparse.analysis.counting.joint_counts import NO_ANSWER, GroupKey, Outcome
from labelparse.analysis.counting.page_replies import LONGEST, ReplySampler, excerpted, prioritised
from labelparse.analysis.counting.parser_set import CountJob
from labelparse.analysis.result_tables import TABLES
from labelparse.parsing.result import Reading
from labelparse.replies import Reply, partitions
from tests.helpers.made import LABELS, cell


def analysed(rows, **job):
    return analyse(count(CountJob(**job), chain.from_iterable(partitions(rows))), AnalysisOptions())[0]


def kept(replies, most):
    sampler = ReplySampler(most)
    for row, model, gold, said in replies:
        outcome = Outcome(tuple(LABELS), LABELS[gold], False, LABELS[said], ("default",), (LABELS[said],))
        sampler.offer(GroupKey("", str(model), None, ""), outcome, Reply("text", tuple(LABELS), row=row), ())
    return sampler.kept


@pytest.mark.parametrize("most", [5, 30, 200])
def test_the_sample_is_the_same_however_the_replies_are_split(most):
    rng = np.random.default_rng(most)
    replies = np.column_stack([np.arange(1500), rng.choice(4, (1500, 3), p=[0.7, 0.2, 0.07, 0.03])]).tolist()
    whole = kept(replies, 10_000)[:most]
    assert kept(replies[::-1], most) == whole
    assert prioritised(chain.from_iterable(kept(replies[part::3], most) for part in range(3)))[:most] == whole


def test_the_first_replies_cover_every_entry_of_the_confusion():
    analysis = analysed(cell(200, 0.99, wordy=0.3, blank=0.005, model="a") + cell(200, 0.5, model="b"))
    first = analysis.replies[: sum(len(each.outcomes) for each in analysis.task.groups)]
    columns = analysis.task.columns
    shown = {
        (reply.key.model, parser, reply.outcome.gold, "⊥" if isinstance(answer, int) else answer)
        for reply in first
        for parser, answer in zip(columns, reply.outcome.results_of(columns), strict=True)
    }
    assert shown == {
        (row["model"], row["parser"], row["gold"], row["reading"]) for row in TABLES["confusion"](analysis)
    }


def test_a_reply_has_its_span_its_reason_and_its_own_model():
    analysis = analysed(cell(40, wordy=0.25, model="a") + cell(40, wordy=0.5, model="b"))
    wordy = [reply for reply in analysis.replies if reply.text.startswith("The answer")]
    assert Counter(reply.key.model for reply in wordy) == {"a": 10, "b": 20}
    for reply in wordy:
        outcome = reply.outcome
        span = reply.readings[outcome.parsers.index("default")].span
        assert reply.text[slice(*span)] == outcome.gold
        assert outcome.results_of(("default", "exact")) == [outcome.gold, NO_ANSWER]


def test_no_text_is_kept_when_none_is_wanted():
    assert analysed(cell(8), keep_replies=False).replies == []


def test_a_long_reply_is_cut_round_its_spans():
    reply = "a" * 9000 + "World" + "b" * 20 + "Sports" + "c" * 9000
    spans = [(9000, 9005), None, (9025, 9031), (0, len(reply))]
    text, readings = excerpted(reply, tuple(Reading("World", span=span) for span in spans))
    assert LONGEST - 10 < len(text) <= LONGEST
    assert [each.span and text[slice(*each.span)] for each in readings] == ["World", None, "Sports", text]
