from rich.console import Console

from labelparse import bench
from tests.helpers.made import LABELS, cell


def line_of(name, text):
    return next(line.split() for line in text.splitlines() if line.split()[:1] == [name])


def test_the_number_that_sets_the_order_is_shown():
    # On the 50 items that both answered, `long` is always right. On its own 200 it is right half the time.
    report = bench(cell(200, right=0.5, model="long") + cell(50, right=0.8, model="short"), labels=LABELS)
    text = report.render()
    assert text.index(" long ") < text.index(" short ")
    assert [line_of(name, text)[1:3] for name in ("long", "short")] == [["1.000", "0.500"], ["0.801", "0.801"]]
    assert "| long | 1 | 1.000 | 0.500 [" in report.render("markdown")
    assert "<th>Shared F1</th>" in report.to_html()


def test_models_on_the_same_items_need_no_such_number():
    assert "shared" not in bench(cell(50, 0.5, model="worse") + cell(50, 0.8, model="better")).render().lower()


def test_a_model_that_is_clearly_behind_the_next_is_not_said_to_lead_it():
    """`early` wins on the 40 items that all three share, and loses on the 200 that it shares with `late`."""
    late = cell(200, model="late")
    late[:4] = cell(4, right=0, model="late")
    text = bench(cell(200, 0.2, model="early") + late + cell(40, 0.1, model="few"), labels=LABELS).render()
    assert text.index(" early ") < text.index(" late ")
    assert line_of("early", text)[-1] == "behind"
    assert "late is ahead of early under every parser" in text


def test_the_lead_leaves_out_exact_as_the_range_does():
    report = bench(cell(200, 0.805, model="terse") + cell(200, 0.8, wordy=1, model="wordy"), labels=LABELS)
    assert line_of("terse", report.render())[-2:] == ["too", "close"]
    assert any("too close to call under every parser but exact" in finding for finding in report.findings)


def test_long_names_are_not_cut_to_the_same_text():
    models = [f"an-unusually-long-name-{size}b-instruct-with-a-suffix" for size in (1, 8)]
    rows = [row for model in models for row in cell(20, model=model)]
    text = bench(rows, labels=LABELS).render()
    assert len({line.split()[0] for line in text.splitlines() if line.startswith(" an-")}) == 2


def test_one_task_shows_as_many_models_as_the_screen_holds():
    report = bench([row for model in range(30) for row in cell(8, model=f"m{model}")], labels=LABELS)
    short, tall = (report.summary(Console(width=80, height=height)).plain for height in (35, 60))
    assert len(short.splitlines()) <= 35
    assert ("more" in short.partition("Findings")[0], "more" in tall.partition("Findings")[0]) == (True, False)
