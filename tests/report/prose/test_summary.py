"""What the report says, and how much of it reaches the terminal."""

import json
import re

import pytest
from rich.cells import cell_len

from labelparse import Parser, bench
from labelparse.report.html.page_data import REPLY_BYTES
from tests.helpers.made import LABELS, cell


def words(text):
    return " ".join(text.split())


def line_of(name, report):
    return next(line.split() for line in report.render().splitlines() if line.split()[:1] == [name])


def first_word(reply, labels):
    return reply if reply in labels else None


@pytest.mark.slow
def test_the_bundled_corpus_takes_at_most_60_lines():
    report = bench()
    lines = report.render().splitlines()
    assert len(lines) <= 60
    assert max(map(cell_len, lines)) <= 80
    assert not any("by exact" in finding for finding in report.findings[:3])


@pytest.mark.parametrize(("tasks", "models", "most"), [(1, 3, 24), (1, 40, 30), (30, 2, 60)])
def test_the_terminal_stays_short(tasks, models, most):
    cells = (cell(8, 1 - m / 50, 0.5, model=f"m{m}", task=f"t{t}") for t in range(tasks) for m in range(models))
    text = bench([row for rows in cells for row in rows], labels=LABELS).render()
    assert len(text.splitlines()) <= most
    assert ("more" in text.partition("Findings")[0]) == (most > 24)
    assert len(re.findall("^- ", text.partition("Findings")[2].partition("Notes")[0], re.MULTILINE)) == 3


def test_the_leaderboard_gives_score_interval_failures_range_and_lead():
    report = bench(cell(right=0.5, model="poor") + cell(right=0.9, blank=0.1, model="good"), labels=LABELS)
    row = report.scores.query("model == 'good' and parser == 'default'").iloc[0]
    score, interval = f"{row.f1:.3f}", f"{row.f1_low:.3f}–{row.f1_high:.3f}".replace("0.", ".")
    assert line_of("good", report) == ["good", score, interval, "10.0%", f"{score[1:]}–{score[1:]}", "clear"]
    assert report.render().index(" good ") < report.render().index(" poor ")


def test_a_lead_of_one_item_is_too_close_to_call():
    report = bench(cell(200, 0.805, model="a") + cell(200, 0.8, model="b"), labels=LABELS)
    assert line_of("a", report)[-2:] == ["too", "close"]
    assert "a and b, are too close to call" in words(report.render())


def test_the_users_parser_leads():
    report = bench(cell(wordy=0.5, model="m"), labels=LABELS, parsers=first_word)
    assert report.findings[0].startswith(
        "Your parser, first_word, moves F1 by up to 0.334: m scores 0.666, against 1.000"
    )
    assert line_of("m", report)[:3] == ["m", "0.666", "1.000"]


def test_otherwise_the_common_parsers_lead():
    rows = [row | {"output": f"Not Sports. The answer is {row['gold']}."} for row in cell() if row["gold"] != "Sports"]
    assert re.match(
        r"Common parsers move .* scores 0.\d+ by (first mention|substring)", bench(rows, labels=LABELS).findings[0]
    )


def test_without_item_ids_the_test_is_unpaired_and_says_so():
    rows = cell(right=0.9, wordy=1, model="wordy") + cell(right=0.5, model="terse")
    report = bench([row | {"item": None} for row in rows], labels=LABELS)
    assert "1 significantly both ways (0 without exact). 1 had an unpaired test." in " ".join(report.findings)
    assert "unpaired test" in words(report.render())


def test_what_was_not_tested_is_not_called_insignificant():
    report = bench(cell(8, wordy=1, model="wordy") + cell(8, right=0.5, model="terse"), labels=LABELS)
    assert "1 comparison reverses with the parser. 1 had too few replies to test." in report.findings
    assert not any("significant" in finding or "too close" in finding for finding in report.findings)


def test_tied_models_are_marked_and_have_not_risen():
    cells = [cell(20, 1 - m / 20, wordy=m > 0, model=f"m{m}") for m in range(5)]
    page = bench([row for rows in cells for row in rows], labels=LABELS).to_html()
    ranks = page.partition("heat ranks")[2].partition("</table>")[0]
    assert ranks.count("<td>=2 (2–5)</td>") == 4
    assert "--depth" not in ranks


@pytest.mark.parametrize("format", ["table", "full", "markdown", "latex", "html"])
def test_nothing_is_called_bias_where_nothing_was_annotated(format):
    def shown(rows):
        report = bench(rows, labels=LABELS)
        if format == "html":
            return re.sub(r"<script.*|<style.*</style>|<[^>]*>", "", report.to_html(), flags=re.DOTALL)
        return report.render(full=True) if format == "full" else report.render(format)

    rows = cell(40, wordy=0.5)
    assert "bias" not in shown(rows).lower()
    assert format == "table" or "bias" in shown([row | {"reading": row["gold"]} for row in rows]).lower()


def test_truncation_is_named_with_the_failure_rate():
    rows = [row | {"output": "", "finish_reason": "length"} for row in cell(40, model="thinker")]
    report = bench(rows, labels=LABELS)
    assert report.findings[0].startswith("100% of the replies of thinker were truncated at the token limit")
    assert all("truncated" in finding for finding in report.findings if "no label" in finding)
    assert "100%†" in line_of("thinker", report)
    assert "| Truncated |" in report.render("markdown")


def test_a_condition_in_which_most_replies_fail_is_named():
    rows = [row for shots in (0, 5, 50) for row in cell(40, blank=0.75 * (shots == 50), model="m", shots=shots)]
    assert "For m (50 shots), the default parser finds no label in 75.0% of replies." in bench(rows).findings[:3]


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_every_report_says_how_the_input_was_read(format):
    report = bench([*cell(20), {"output": "", "failed": True}], labels=LABELS)
    assert all(words(each) in words(report.render(format)).replace("\\", "") for each in report.input.summary())
    assert json.loads(report.render("json"))["input"]["rows"] == 21


def test_without_gold_the_labels_distribution_leads():
    rows = [{"output": "Not Sports. The answer is World." if item % 4 else "Sports"} for item in range(40)]
    report = bench(rows, labels=LABELS)
    assert re.match(r"The parser moves the share of \w+ by up to 75.0 points", report.findings[0])
    assert "World (75.0%)" in report.render()


def test_ratings_say_how_far_the_parser_moves_the_mean():
    rows = [{"output": "On a scale of 1 to 5, I rate it 4.", "gold": "4"}] * 30
    finding = bench(rows, labels=list("12345"), ordered=True).findings[0]
    assert re.match(
        r"The parser moves the mean rating by up to 3.000: .* is 1.000 by \w+, and 4.000 by the default", finding
    )


def test_a_judges_win_rate_is_in_the_terminal():
    report = bench(
        [{"output": "A", "model": "judge"}] * 30 + [{"output": "B", "model": "judge"}] * 10,
        labels=["A", "B"],
        win=["A"],
    )
    assert re.search(r"Win rates\n.*\n +judge +40 +75.0% \[", report.render())


def test_several_labels_are_scored_by_micro_f1_and_exact_match():
    rows = [{"output": "World, Sports", "gold": ["World", "Sports"] if item % 2 else ["World"]} for item in range(40)]
    report = bench(rows, labels=LABELS)
    assert "micro-F1" in report.render()
    assert "| Exact match | F1 | Micro-F1 |" in report.render("markdown")
    assert report.confusion_matrix().loc["World", "World, Sports"] == 20


@pytest.mark.parametrize(("other", "shown"), [("lab/tiny-2", "tiny-1"), ("lab/tiny-1", "host/lab/tiny-1")])
def test_a_models_name_is_short_only_where_it_stays_unique(other, shown):
    assert line_of(shown, bench(cell(20, model="host/lab/tiny-1") + cell(20, model=other)))


@pytest.mark.slow
def test_the_page_holds_a_bounded_sample_and_gives_its_share():
    rows = [row | {"output": f"{row['output']}\n{'<' * 1400}"} for row in cell(2000)]
    page = bench(rows, labels=LABELS, parsers={"mine": Parser(LABELS)}).to_html()
    assert REPLY_BYTES * 0.9 < len(page.encode()) < 10_000_000
    assert re.search(r"This page holds \d{3} of 2,000 replies \(\d\d\.\d%\)", page)


def test_a_page_without_replies_quotes_none():
    rows = cell(20) + [{"output": "Zanzibar", "gold": "World", "item": f"odd {item}"} for item in range(20)]
    options = {"labels": LABELS, "parsers": {"echo": lambda reply, labels: reply}}
    report = bench(rows, **options)
    assert "zanzibar" in report.to_html().partition('id="data"')[0].lower()
    assert "zanzibar" not in report.to_html(replies=False).lower()
    assert "zanzibar" not in bench(rows, keep_replies=False, **options).to_html().lower()
