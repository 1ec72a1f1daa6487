"""The review page in a real browser."""

import pandas as pd
import pytest

from labelparse import bench
from tests.helpers.annotated import LABELS, draw, made_replies, rows_of

pytestmark = pytest.mark.slow


@pytest.fixture
def review(browser, tmp_path):
    """Opens the page for some replies. It must load nothing and raise no error."""
    context, events = browser.new_context(offline=True), []

    def opened(frame, *options):
        url = draw(tmp_path, frame, *options, name="review.html").as_uri()
        page = context.new_page()
        page.on("request", lambda request: request.url == url or events.append(request.url))
        for event in "pageerror", "console", "dialog":
            page.on(event, lambda happened: events.append(happened))
        page.goto(url)
        return page

    yield opened
    context.close()
    assert not events


def save(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_from_the_first_key_to_the_corrected_score(review, tmp_path):
    frame, truth = made_replies(300, misread=0.3)
    page = review(frame, "--labels", ",".join(LABELS), "--size", 60)
    first = page.text_content("#reply")
    press(page, "n", "s", "u", "u", "Control+1")
    assert (page.text_content("#reply"), page.text_content("#status")) == (first, "0 of 60 annotated")
    for number in range(60):
        if number == 25:
            page.reload()
            assert page.text_content("#status") == "24 of 60 annotated, 1 skipped"
        press(page, "s" if number == 9 else str(LABELS.index(truth[page.text_content("#reply")]) + 1))
    assert page.text_content("#status") == "59 of 60 annotated, 1 skipped"
    page.click("#revisit")
    page.click(f"#labels button:has-text('{truth[page.text_content('#reply')]}')")
    assert page.is_visible("#finished")

    sheet = save(page, tmp_path)
    assert all(row["reading"] == truth[row["reply"]] for row in rows_of(sheet))
    row = bench(frame, readings=sheet).corrected.iloc[0]
    assert (sheet.name, row["annotated"]) == ("review.jsonl", 60)
    assert (
        row["unread_low"] < (frame["output"].map(truth) == frame["gold"]).mean() < row["unread_high"] < row["default"]
    )


def test_replies_and_labels_stay_text(review, tmp_path):
    labels = ["<b>bold</b>", "{{ 7 * 7 }}"]
    texts = [
        "</script><script>alert(1)</script>",
        "<!--<script>",
        "<img src=x onerror=alert(1)>",
        "a\0b\r\u2028&amp;",
        "",
    ]
    page = review(pd.DataFrame({"output": texts, "labels": [labels] * 5}))
    assert page.locator("#labels bdi").all_text_contents() == labels
    seen = []
    for _ in texts:
        seen.append(page.text_content("#reply"))
        press(page, "1")
    assert sorted(seen) == sorted(texts)
    assert {row["reply"]: row["reading"] for row in rows_of(save(page, tmp_path))} == dict.fromkeys(texts, labels[0])


def test_a_long_list_is_searched(review, tmp_path):
    labels = [*(f"topic_{a}{b}" for a in "abcdefgh" for b in "abcdefgh"), "card_not_sent", "card_lost", "card"]
    page = review(pd.DataFrame({"output": ["x", "y", "z"], "labels": [labels] * 3}))
    press(page, "/", *"not sent", "Enter", "/", *"card", "Enter", "/", *"card", "3")
    assert [row["reading"] for row in rows_of(save(page, tmp_path))] == ["card_not_sent", "card", "card_lost"]


def test_a_number_is_its_own_key(review, tmp_path):
    page = review(pd.DataFrame({"output": ["x", "y"]}), "--labels", "0,1,2")
    press(page, "1", "0")
    assert [row["reading"] for row in rows_of(save(page, tmp_path))] == ["1", "0"]


def test_options_and_several_labels(review, tmp_path):
    frame = pd.DataFrame({"output": ["x", "y", "z"], "options": [{"A": "red", "B": "blue", "C": "green"}] * 3})
    page = review(frame, "--multiple")
    assert page.locator("#labels bdi").all_text_contents() == ["A: red", "B: blue", "C: green"]
    press(page, "3", "2", "1", "2", "Enter", "Enter", "n")
    assert [row["reading"] for row in rows_of(save(page, tmp_path))] == [["A", "C"], [], "⊥"]
