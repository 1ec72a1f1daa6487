import json
import random
from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest

from labelparse import bench
from labelparse.experiments import similarity
from labelparse.experiments.many_shot import ManyShotSettings
from labelparse.experiments.sampling import Item
from labelparse.llm.interface import Completion
from labelparse.replies.store import DRAFTS, read_records
from labelparse.study import collect, jobs
from labelparse.study.collect import Collector
from tests.helpers.effects import asked, by, covers, gold, known, run, study
from tests.helpers.provider import needs_litellm
from tests.helpers.scripted import LABELS, Scripted, command

POLICIES = ["label-random", "cross-random", "label-similar", "cross-similar"]
EVERY = f"[many_shot]\nper_class = [1, 3]\nseeds = 2\norderings = 2\npolicies = {json.dumps(POLICIES)}"
REASONING = """
[many_shot]
per_class = [2]
seeds = 2
[many_shot.reasoning]
model = "mock/a"
query = "Think about {text}"
drafts = 30
"""


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """Stories are as alike as their numbers are near. Holds every text that was embedded."""
    seen = []

    def embed(embedder, texts):
        seen.extend(texts)
        angles = np.array([int(text.split()[1]) for text in texts]) / 200
        return np.column_stack([np.cos(angles), np.sin(angles)])

    monkeypatch.setenv("LABELPARSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(similarity, "embed", embed)
    return seen


def test_each_policy_chooses_as_its_name_says(tmp_path, embedded):
    plan = Collector(study(tmp_path, EVERY, sample=20)).plan
    sample, sets = {item.text for item in plan.items}, {}
    for call in (call for call in plan.calls("m") if call.key.shots):
        question, (_, policy, shots, repeat, _) = asked(call.request), call.key
        assert len(set(question.texts)) == shots
        assert not sample & set(question.texts)
        assert all(label == gold(text) for text, label in question.shown)
        if policy.startswith("label"):
            assert Counter(label for _, label in question.shown) == dict.fromkeys(LABELS, shots // 3)
        if policy.endswith("similar"):
            far = {item.text: abs(int(item.id) - question.number) for item in plan.pool}
            for text in question.texts:
                rivals = [each for each in far if policy.startswith("cross") or gold(each) == gold(text)]
                assert all(far[text] <= far[each] for each in rivals if each not in question.texts)
        sets[policy, shots, repeat] = question.texts
    for policy in POLICIES:
        assert sets[policy, 9, 0] != sets[policy, 9, 1]
        assert set(sets[policy, 3, 0]) < set(sets[policy, 9, 0]) == set(sets[policy, 9, 1])
    assert set(sets["cross-random", 9, 0]) != set(sets["cross-random", 9, 2])
    assert len(sets) == 2 * (4 + 4 + 2 + 2)


def test_embeddings_are_computed_once(tmp_path, monkeypatch, embedded):
    known(monkeypatch, lambda asked: 0.7)
    Collector(study(tmp_path, EVERY, sample=5)).run()
    Collector(study(tmp_path, EVERY, ('"mock/a"', '"mock/a", "mock/b"'), sample=9), tmp_path / "other").run()
    assert len(embedded) == len(set(embedded)) == 155


def test_a_copy_of_the_query_is_never_its_nearest(tmp_path, embedded):
    rows = [f"story  {number},{LABELS[number % 3]}" for number in range(1, 200)]
    (tmp_path / "pool.csv").write_text("\n".join(["text,label", *rows]))
    plan = Collector(study(tmp_path, EVERY, ('path = "', 'pool = "pool.csv"\npath = "'), sample=5)).plan
    for question in (asked(call.request) for call in plan.calls("m")):
        assert f"story  {question.number}" not in question.texts


@pytest.mark.slow
def test_the_curve_and_where_it_flattens_are_recovered(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: min(0.4 + 0.07 * len(asked.shown), 0.82))
    report = run(tmp_path, "[many_shot]\nper_class = [1, 2, 4, 16]")
    points = by(report.many_shot, index="shots")
    assert all(covers(points.loc[shots], gain) for shots, gain in {3: 0.21, 6: 0.42, 12: 0.42, 48: 0.42}.items())
    assert (points.runs == 3).all()
    assert (points.run_min <= points.score).all()
    (plateau,) = by(report.plateaus).itertuples()
    assert (plateau.flat_from, plateau.survives) == (6, True)
    assert 0 < plateau.further_gain < 0.08


@pytest.mark.parametrize(
    ("step", "verdict"),
    [(0, "no gain shown past 0 shots"), (-0.04, "falls past 0 shots"), (0.05, "still rising at 9 shots")],
)
@pytest.mark.slow
def test_a_curve_may_be_flat_fall_or_still_rise(tmp_path, monkeypatch, step, verdict):
    known(monkeypatch, lambda asked: 0.4 + step * len(asked.shown), noise=0.5)
    assert set(run(tmp_path, "[many_shot]\nper_class = [1, 3]").plateaus.verdict) == {verdict}


@pytest.mark.slow
def test_the_better_policy_is_found(tmp_path, monkeypatch, embedded):
    def accuracy(asked):
        distances = [abs(int(text.split()[1]) - asked.number) for text in asked.texts]
        return 0.85 if distances and max(distances) < 25 else 0.5

    known(monkeypatch, accuracy)
    rows = by(
        run(tmp_path, EVERY.replace("[1, 3]", "[1]").replace("seeds = 2", "seeds = 3"), sample=150).policies,
        index="condition",
    )
    assert dict(rows.verdict) == dict.fromkeys(POLICIES[2:], "better") | {"cross-random": "no difference shown"}


@pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the similarity extra")
@pytest.mark.slow
def test_the_default_embedder_finds_the_text_that_means_the_same(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPARSE_CACHE", str(tmp_path))
    pool = [Item(str(n), text, "World") for n, text in enumerate(["Shares fell.", "The striker scored.", "It rained."])]
    query = Item("9", "A late goal won the match.", "Sports")
    ranking = similarity.Similarity(ManyShotSettings(per_class=[1]).embedder, pool, pool, [query])
    assert ranking.nearest(query, 1, label_wise=False) == [pool[1]]


@pytest.mark.slow
def test_the_luck_of_a_draw_is_no_difference_between_policies(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.6 + random.Random(str(asked.shown)).gauss(0, 0.06), noise=0)
    design, verdicts = f"[many_shot]\nper_class = [2]\npolicies = {json.dumps(POLICIES[:2])}", set()
    for seed in range(4):
        (folder := tmp_path / str(seed)).mkdir()
        verdicts |= set(run(folder, design, ("seed = 1", f"seed = {seed}")).policies.verdict)
    assert not verdicts & {"better", "worse"}
    assert verdicts & {"better in these draws", "worse in these draws"}


def test_seeds_and_counts_may_be_added_but_not_orderings(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    design = "[many_shot]\nper_class = {}\nseeds = {}\norderings = {}"
    Collector(study(tmp_path, design.format([2], 2, 1), sample=5)).run()
    assert Collector(study(tmp_path, design.format([2, 3], 3, 1), sample=5)).run() == (20, 15, [])
    with pytest.raises(
        ValueError, match=r"Changed: repeats or orderings, which renumber the runs at 6 shots \(label-random\)"
    ):
        Collector(study(tmp_path, design.format([2], 2, 2), sample=5)).run()


@pytest.mark.slow
def test_thousands_of_shots_are_sent_whole_a_batch_at_a_time(tmp_path, monkeypatch):
    model, sizes = Scripted(), []
    complete = model.complete
    model.complete = lambda requests: sizes.append(len(requests)) or complete(requests)
    monkeypatch.setattr(collect, "open_model", lambda spec: model)
    monkeypatch.setattr(jobs, "BATCH_CHARACTERS", 200_000)
    (tmp_path / "news.csv").write_text("text,label\n" + "".join(f"Story {n},{LABELS[n % 3]}\n" for n in range(3100)))
    Collector(study(tmp_path, "[many_shot]\nper_class = [1000]\nseeds = 1", sample=10)).run()
    assert Counter(len(asked(request).shown) for request in model.asked) == {0: 10, 3000: 10}
    assert len(sizes) == 4


def test_too_few_texts_and_an_unknown_context_are_named(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="60 a class need 180 texts outside the sample in all, and there are 150"):
        Collector(study(tmp_path, "[many_shot]\nper_class = [60]"))
    model = Scripted()
    model.context = None
    model.count_tokens = lambda requests: [3000] * len(requests)
    monkeypatch.setattr(collect, "open_model", lambda spec: model)
    with pytest.raises(ValueError, match="3,000 tokens, and it is not known how many mock/a holds"):
        Collector(study(tmp_path, "[many_shot]\nper_class = [1]")).run()
    assert not model.asked


@needs_litellm
@pytest.mark.slow
def test_a_prompt_past_a_hosted_models_context_is_refused_before_any_call(tmp_path):
    model = '"mock/a"', '{ name = "openai/mine", api_base = "http://127.0.0.1:1", context = 200 }'
    with pytest.raises(ValueError, match=r"openai/mine holds 200 tokens, but a prompt \(label-random 30-shot, run 1\)"):
        Collector(study(tmp_path, "[many_shot]\nper_class = [1, 10]", model)).run()
    assert not list(read_records(tmp_path / "news"))


@pytest.fixture
def reasoner(monkeypatch):
    """Its reasons are wrong for even stories, cut off for every fifth, and right where it is shown some."""
    model = Scripted()

    def answer(request):
        if "Think about" not in request.prompt:
            return Completion("World")
        number = int(request.prompt.split()[-1])
        label = LABELS[(number + (number % 2 == 0 and "so the" not in request.prompt)) % 3]
        return Completion(
            f"It is {number}, so the answer is {label}.", finish_reason="stop" if number % 5 else "length"
        )

    model.answer = answer
    monkeypatch.setattr(collect, "open_model", lambda spec: model)
    return model


def test_only_drafts_that_end_in_gold_are_shown(tmp_path, reasoner):
    path = study(tmp_path, REASONING, sample=90)
    assert "mock/a (drafts) 30 " in " ".join(command(path, "--dry-run").stdout.split())
    Collector(path).run()
    drafts = list(read_records(tmp_path / "news", DRAFTS))
    assert [each.kept for each in drafts] == [bool(int(each.item) % 2 and int(each.item) % 5) for each in drafts]
    kept = {f"Think about Story {each.item}\n{each.output}" for each in drafts if each.kept}
    shown = [request.prompt.split("\n\n")[1:-1] for request in reasoner.asked if "so the" in request.prompt]
    assert len(shown) == 2 * 90
    assert all(len(parts) == 6 and set(parts) <= kept for parts in shown)
    report = bench(tmp_path / "news")
    assert any("differs most from label-random (label-random with" in each for each in report.findings)
    rows = by(report.many_shot, index="condition")
    assert dict(rows.verdict) == {"label-random": "no difference shown", "label-random with reasoning": "better"}
    reasoner.asked.clear()
    assert Collector(path).run().collected == len(reasoner.asked) == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("{text}", "it", "'reasoning': the demonstration needs {text}"), ("mock/a", "b", "not among")],
)
def test_faults_in_the_reasoning_settings_are_named_before_any_call(tmp_path, reasoner, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        Collector(study(tmp_path, REASONING.replace(old, new), sample=5)).run()
    assert not reasoner.asked


def test_a_bare_answer_is_no_draft(tmp_path, reasoner):
    reasoner.answer = lambda request: Completion(f"Answer: {LABELS[int(request.prompt.split()[-1]) % 3]}")
    with pytest.raises(ValueError, match="and there are 0"):
        Collector(study(tmp_path, REASONING, sample=5)).run()


def test_too_few_right_drafts_are_named_and_more_may_be_written(tmp_path, reasoner):
    with pytest.raises(ValueError, match=r"drafts that reason their way to gold .* raise many_shot\.reasoning\.drafts"):
        Collector(study(tmp_path, REASONING.replace("30", "6"), sample=5)).run()
    assert Collector(study(tmp_path, REASONING, sample=5)).run() == (30, 0, [])
    assert len(reasoner.asked) == 30 + 30


@pytest.mark.parametrize("columns", ['["a", "b", "c"]', '"choices"'])
def test_each_question_may_have_its_own_options(tmp_path, monkeypatch, columns):
    lines = []
    for number in range(100):
        texts = [f"{number} {word}" for word in ("oak", "elm", "ash")]
        answer = texts[number % 3] if number % 2 else "ABC"[number % 3]
        row = {"text": f"Tree {number}", "choices": texts, **dict(zip("abc", texts, strict=True)), "label": answer}
        lines.append(json.dumps(row))
    (tmp_path / "trees.jsonl").write_text("\n".join(lines))

    def answer(request):
        _, *shown, query = request.prompt.split("\n\n")
        number = int(query.split()[2])
        assert query == f"Text: Tree {number}\nA. {number} oak\nB. {number} elm\nC. {number} ash\nLabel:"
        assert all(each.endswith("ash\nLabel: " + "ABC"[int(each.split()[2]) % 3]) for each in shown)
        return Completion(f"{number} {('oak', 'elm', 'ash')[number % 3 if shown else 0]}")

    model = Scripted()
    model.answer = answer
    monkeypatch.setattr(collect, "open_model", lambda spec: model)
    changes = ('"World", "Sports", "Business"', '"A", "B", "C"'), ('"news.csv"', f'"trees.jsonl"\noptions = {columns}')
    row = by(run(tmp_path, "[many_shot]\nper_class = [2]", *changes, sample=60).many_shot).iloc[0]
    assert (row.metric, row.score, row.verdict) == ("accuracy", 1, "better")
