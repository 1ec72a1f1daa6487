import enum
import multiprocessing
import os
import re
import signal
import time

import pytest

from labelparse.testing import assert_parser, check
from labelparse.testing.generator.data import NON_ANSWERS

LABELS = ["Lynx", "Dog", "Hamster"]


def exact(reply, labels):
    return reply if reply in labels else None


def substring(reply, labels):
    return next((label for label in labels if label.lower() in reply.lower()), None)


def test_gives_a_rate_for_each_kind_with_wrong_labels_first():
    results = check(substring, LABELS, only=["typo", "bare", "only-rules-out"], cases=20)
    assert {name: row.pass_rate for name, row in results.rows.items()} == {"bare": 1, "typo": 0, "only-rules-out": 0}
    assert [row.name for row in results.failed] == ["only-rules-out", "typo"]
    assert str(results).index("wrong: only-rules-out") < str(results).index("missed: typo")
    assert str(results).endswith("FAILED: 60 cases with seed 0, 40 failed (20 wrong, 20 missed).")
    assert not results


def test_the_report_fits_a_screen_and_the_full_one_has_everything():
    results = check(substring, LABELS, skip="linear-time", cases=2)
    assert len(str(results).splitlines()) <= 24
    assert f"{len(results.failed)} of {len(results.rows)} rows fail" in str(results)
    full = results.report(full=True)
    assert all(f"\n{name} " in full for name in results.rows)
    assert full.count("    reply   ") == sum(len(row.examples) for row in results.failed) > 2


def test_a_parser_that_takes_only_the_reply():
    results = check(lambda reply: exact(reply, LABELS), LABELS, only=["bare", "cue", "ignores-label-order"], cases=5)
    assert {name: row.pass_rate for name, row in results.rows.items()} == {"bare": 1, "cue": 0}


@pytest.mark.parametrize("container", [list, set, lambda labels: tuple(labels)[::-1]])
def test_several_labels_in_any_container_and_order(container):
    def named(reply, labels, multiple):
        assert multiple
        return container(label for label in labels if label in reply)

    names = ["multi-list", "multi-rejected", "multi-no-answer", "ignores-label-order", "returns-label-or-none"]
    results = check(named, LABELS, only=names, cases=10, multiple=True)
    assert {row.name: row.worst for row in results.failed} == {"multi-rejected": "wrong", "multi-no-answer": "wrong"}


def test_one_label_is_not_a_list_of_them():
    assert check(substring, LABELS, only="multi-list", cases=3, multiple=True).failed[0].worst == "not a label"


def test_shrinks_to_a_small_example():
    def chokes(reply, labels):
        return 1 / ("Lynx" not in reply) and None

    (row,) = check(chokes, LABELS, only="stacked", cases=10).failed
    assert row.examples["raises"].reply == "Answer: Lynx"


def test_the_seed_decides_the_results():
    one, same, other = (str(check(substring, only="stacked", cases=30, seed=seed)) for seed in (1, 1, 2))
    assert one == same
    assert one.splitlines()[:-1] != other.splitlines()[:-1]


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ({"only": "abstains", "skip": "refusal"}, set(NON_ANSWERS) - {"refusal"}),
        ({"only": ["json", "never-raises"]}, {"json", "never-raises"}),
        ({"only": ["bare", "option-text"], "sets": "classes"}, {"bare"}),
        ({"only": ["bare", "ignores-label-order"], "labels": {"A": "oak", "B": "elm"}}, {"bare"}),
        (
            {"skip": ["finds-label", "abstains", "linear-time", "deterministic", "ignores-label-order"]},
            {"bare", "returns-label-or-none", "never-raises", "ignores-wrapping"},
        ),
    ],
)
def test_picks_kinds_and_properties(arguments, rows):
    assert set(check(exact, cases=1, **arguments).rows) == rows


@pytest.mark.slow
def test_a_skipped_kind_is_left_out_of_the_properties_too():
    def needs_a_word(reply, labels):
        assert reply

    assert check(needs_a_word, only=["deterministic"], cases=1500).failed
    assert check(needs_a_word, only=["deterministic"], skip="empty", cases=1500).passed


def test_assert_parser_raises_with_the_report():
    assert_parser(exact, only=["bare", "abstains", "never-raises", "linear-time"], cases=5)
    with pytest.raises(AssertionError, match=r"missed: cue\n    reply   '.*(Lynx|Dog)'"):
        assert_parser(exact, LABELS, only="cue")


def test_takes_a_closure_over_a_local_enum():
    pet = enum.Enum("pet", {"CAT": "cat", "DOG": "dog"})
    assert check(lambda reply, labels: pet(reply), pet, only="bare", cases=5).passed
    assert check(lambda reply, labels: reply, pet, only="bare", cases=5).failed[0].worst == "not a label"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("misbehave", "fault"),
    [
        (lambda: time.sleep(60), "hangs"),
        (lambda: re.match(r"(a+)+$", "a" * 60 + "!"), "hangs"),
        (lambda: os._exit(3), "crashes"),
    ],
)
def test_reports_a_hang_or_a_crash_and_goes_on(misbehave, fault):
    results = check(
        lambda reply, labels: misbehave() if "{" in reply else reply, LABELS, only=["json", "bare"], timeout=1
    )
    assert results.rows["json"].faults == {fault: 1}
    assert "{" in results.rows["json"].examples[fault].reply
    assert results.rows["bare"].cases == 100
    assert multiprocessing.active_children() == []


def test_gives_up_on_a_parser_that_always_hangs():
    results = check(lambda reply, labels: time.sleep(60), timeout=0.05)
    assert sum(row.cases for row in results.rows.values()) == 2
    assert "hung or crashed twice" in str(results)


def test_a_parser_may_use_signals_and_print(capfd):
    def noisy(reply, labels):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        os.write(1, b"noise")
        return reply

    assert check(noisy, only="bare", cases=3).passed
    assert capfd.readouterr().out == ""


def test_a_default_run_stops_in_time_and_does_not_pass_what_it_never_tried():
    results = check(lambda reply, labels: time.sleep(0.2), only="abstains", time_limit=0.2)
    assert (results.failed, results.passed) == ([], False)
    assert "time is up" in str(results)
    assert check(lambda reply, labels: time.sleep(0.02), only="abstains", cases=1, time_limit=0.01).passed


@pytest.mark.slow
def test_finds_the_one_fragment_that_takes_quadratic_time():
    (row,) = check(lambda reply, _: re.search("<think>.*?</think>", reply), only="linear-time", cases=32).failed
    assert row.examples["slow"].reply == "<think>"


async def later(reply, labels): ...


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (lambda: None, {}, r"cannot be called as function\(reply, labels\)"),
        (lambda reply: None, {}, "takes only the reply"),
        ("name", {}, "not a callable"),
        (later, {}, "async"),
        (exact, {"cases": 0}, "cases=0"),
        (exact, {"timeout": 0}, "timeout=0"),
        (exact, {"skip": "jsn"}, "Did you mean 'json'"),
        (exact, {"only": "option-text", "labels": LABELS}, "nothing is left to check"),
    ],
)
def test_bad_arguments_are_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        check(function, **arguments)
