"""The page, in a real browser."""

import re
import shutil
import subprocess

import pytest

from labelparse import bench
from tests.helpers.made import LABELS, cell, write

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=\"document.title='run'\"></td></table></script><script>document.title='run'</script>"


@pytest.fixture
def show(browser, tmp_path):
    """Open a report's page, and check afterwards that it raised no error and asked for nothing else."""
    contexts, requests, errors, path = [], [], [], tmp_path / "report.html"

    def open_page(report, width=1200, replies=True, **options):
        report.to_html(path, replies=replies)
        contexts.append(browser.new_context(offline=True, viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """`terse` beats `poor` by every parser. `wordy` does too, but not by exact."""
    kinds = {"terse": (0.9, 0), "wordy": (0.89, 1), "poor": (0.5, 0)}
    rows = [
        row
        for shots in (0, 2)
        for model, (right, wordy) in kinds.items()
        for row in cell(100, right - shots / 10, wordy, blank=0.04, model=model, shots=shots, task="news")
    ]
    return bench(write(tmp_path_factory.mktemp("replies") / "run.jsonl", rows), labels=LABELS)


def texts(table):
    return table.evaluate("table => [...table.rows].map(row => [...row.cells].map(each => each.textContent.trim()))")


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")


def test_the_main_results_need_no_script(show, report):
    page = show(report, java_script_enabled=False)
    assert page.locator(".findings li").all_inner_texts() == report.findings[:3]
    assert [table.is_visible() for table in page.locator(".leaderboard, .pairs, .parsers").all()] == [True] * 5
    assert page.locator(".leaderboard tbody th").all_inner_texts()[:3] == ["terse", "wordy", "poor"]
    assert not page.get_by_text("Browse replies").is_visible()


def test_each_pair_of_models_has_its_conclusion(show, report):
    page = show(report)
    signs = [[text.partition(" ")[2] for text in row[1:]] for row in texts(page.locator(".pairs table").first)[1:]]
    assert signs == [["", "?*", "▲"], ["?*", "", "△*"], ["▼", "▽*", ""]]
    page.locator(".pairs td.depends").first.click()
    assert page.locator(".detail").first.inner_text().endswith("significantly ahead under exact.")
    page.get_by_role("button", name="2 shots", exact=True).click()
    assert page.locator(".leaderboard:visible .score").first.inner_text() == f"{report.scores.f1[11]:.3f}"


def test_a_difference_leads_to_its_replies(show, report):
    page = show(report)
    page.locator(".parsers tr", has_text="wordy (0 shots)").locator("small button").click()
    assert page.locator("#status").inner_text() == "96 replies match."
    first = page.locator("article").first
    assert first.locator("mark").inner_text() in LABELS
    assert re.search(r"No label: no answer found by exact\n.*by substring.*default", first.inner_text())
    assert re.search(r"Gold: \w+(.|\n)*run\.jsonl, row \d+", first.inner_text())
    for left in 80, 96:
        page.get_by_text("Show more").click()
        assert page.locator("article").count() == left
    page.get_by_label("Search").fill("is sports")
    assert set(page.locator("article .reply").all_inner_texts()) == {"The answer is Sports."}


def test_confusion_matches_the_reports_and_leads_to_its_replies(show, report):
    page = show(report)
    card = page.locator("#task-1-confusion")
    card.locator("[name=group]").select_option(label="poor (2 shots)")
    matrix, classes = (texts(table)[1:] for table in card.locator("table").all())
    expected = report.confusion_matrix(model="poor", shots=2)
    assert [list(map(int, row[1:])) for row in matrix] == expected.to_numpy().tolist()
    per_class = report.per_class.query("model == 'poor' and shots == 2 and parser == 'default'")
    assert [row[-1] for row in classes] == [f"{f1:.3f}" for f1 in per_class.f1]
    card.locator("tbody tr").first.locator("td").nth(1).get_by_role("button").click()
    assert page.locator("article").count() == expected.loc["World", "Sports"]
    assert set(page.locator("article .reply").all_inner_texts()) == {"Sports"}


def test_the_keyboard_reaches_the_replies_and_comes_back(show, report):
    page = show(report)
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.score button')"):
            break
    page.keyboard.press("Enter")
    assert page.locator("#status").inner_text() == "100 replies match."
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.matches('.score button')")


def test_tables_sort_and_copy(show):
    models = {"=cmd()": 0.9, "b_1": 0.7, "a": 0.5}
    rows = [row for model, right in models.items() for row in cell(right=right, model=model)]
    page = show(bench(rows, labels=LABELS), permissions=["clipboard-read", "clipboard-write"])
    board = page.locator(".leaderboard")
    for _ in range(2):
        board.get_by_role("button", name="F1").click()
    assert board.locator("tbody th").all_inner_texts() == ["a", "b_1", "=cmd()"]
    page.get_by_text("Copy TSV").first.click()
    copied = [line.split("\t") for line in page.evaluate("navigator.clipboard.readText()").splitlines()]
    assert [row[:2] for row in copied] == [["Model", "F1"], ["a", "0.500"], ["b_1", "0.700"], ["'=cmd()", "0.900"]]
    page.get_by_text("Copy LaTeX").first.click()
    assert r"b\_1 & 0.700 & " in page.evaluate("navigator.clipboard.readText()")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_copies_as_latex_that_compiles(show, report, tmp_path):
    page, body = show(report, permissions=["clipboard-read", "clipboard-write"]), ""
    unfold(page)
    for button in page.locator("button:visible", has_text="Copy LaTeX").element_handles():
        button.click()
        body += page.evaluate("navigator.clipboard.readText()") + "\n"
    assert body.count(r"\toprule") > 10
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-800:]


def test_a_chart_saves_with_its_task_and_signature(show, report):
    page, saved = show(report), {}
    for kind in "SVG", "PNG":
        with page.expect_download() as download:
            page.get_by_text(f"Save {kind}").click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved["news-scores.png"].startswith(b"\x89PNG")
    assert b">news<" in saved["news-scores.svg"]
    assert report.scores.signature[5].encode() in saved["news-scores.svg"]


@pytest.mark.parametrize(("models", "labels"), [(1, 2), (1, 77), (20, 4)])
def test_the_page_fits_a_phone_and_a4(show, models, labels):
    names = [f"a_rather_long_topic_{number}" for number in range(labels)]
    cells = [cell(80, 1 - m / 100, 0.3, labels=names, model=f"maker/{'long-' * 9}{m}") for m in range(models)]
    page = show(bench([row for rows in cells for row in rows], labels=names), width=390)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".leaderboard tbody tr").count() == models
    assert page.locator("#task-1-confusion table").last.locator("tbody tr").count() == labels
    board = page.locator(".leaderboard")
    left = board.locator("tbody th").first.bounding_box()["x"]
    board.evaluate("box => box.scrollTo(300, 300)")
    assert board.locator("tbody th").first.bounding_box()["x"] == left
    assert board.locator("thead th").first.bounding_box()["y"] >= board.bounding_box()["y"]
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 703


def test_it_follows_dark_mode(show, report):
    def brightness(scheme):
        colour = show(report, color_scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_tasks_show_one_at_a_time_and_all_in_print(show):
    page = show(bench(cell(task="first") + cell(task="second"), labels=LABELS))
    page.get_by_role("link", name="second").click()
    assert [task.is_visible() for task in page.locator(".task").all()] == [False, True]
    page.emulate_media(media="print")
    assert page.locator(".task:visible").count() == 2


def test_the_deciding_words_are_marked(show):
    rows = [*cell(20), {"output": "İ😀 Not Sports. The answer is World.", "gold": "World", "item": "odd"}]
    page = show(bench(rows, labels=LABELS))
    page.get_by_text("Browse replies").click()
    page.get_by_label("Show").select_option("disputed")
    found = {mark.inner_text(): mark.get_attribute("data-by").split(", ") for mark in page.locator("mark").all()}
    assert "regex" in found["Sports"]
    assert {"last", "default"} <= set(found["World"])


def test_replies_labels_and_names_stay_text(show):
    labels = [MARKUP, "plain"]
    rows = [
        row | {"task": MARKUP, "model": f"{model}{MARKUP}\x00", "output": f"{row['output']} \x1b<!--{MARKUP}"}
        for model in "ab"
        for shots in (0, 1)
        for row in cell(24, labels=labels, shots=shots)
    ]
    page = show(bench(rows, labels=labels, parsers={MARKUP: lambda reply, labels: reply}))
    page.get_by_text("Browse replies").click()
    assert (page.locator("script").count(), page.locator("[onerror]").count()) == (2, 0)
    assert f"<!--{MARKUP}" in page.locator(".reply").first.text_content()
    assert MARKUP in page.locator(".task h2").inner_text()


def test_the_users_score_leads_to_all_its_replies_where_none_differs(show):
    page = show(bench(cell(20), labels=LABELS, parsers={"mine": lambda reply, labels: reply}))
    page.locator(".leaderboard td button").first.click()
    assert page.locator("#status").inner_text() == "20 replies match."


def test_a_page_without_gold(show):
    page = show(bench([{"output": row["output"]} for row in cell(wordy=0.5)], labels=LABELS))
    assert "no gold" in page.locator("#warnings").inner_text()
    assert page.locator(".task h3").first.inner_text() == "Distribution of labels"
    page.locator(".parsers td button").first.click()
    assert page.locator("#status").inner_text() == "50 replies match."


def test_a_page_without_replies_keeps_its_confusion(show, report):
    page = show(report, replies=False)
    assert "The answer is" not in page.content()
    assert page.locator("[data-group]").count() == 0
    assert page.locator("#task-1-confusion table").count() == 2


def test_it_works_in_a_notebooks_frame(show, report):
    page = show(report)
    page.goto("about:blank")
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Confusion").click()
    frame.locator(".score button").first.click()
    assert frame.locator("#status").inner_text() == "100 replies match."
