import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from labelparse import bench
from tests.helpers.effects import known, run
from tests.helpers.made import LABELS, cell


@pytest.fixture
def charts(monkeypatch, tmp_path):
    """A report's figures by the names of their files."""

    def draw(report):
        figures = []
        monkeypatch.setattr(Figure, "savefig", lambda figure, *args, **options: figures.append(figure))
        return {path.stem: figure for path, figure in zip(report.save_plots(tmp_path), figures, strict=True)}

    return draw


def texts(figure):
    return [each.get_text().strip() for each in figure.findobj(Text)]


def models(models, shots, **columns):
    """`exact` reads nothing, and every other parser gives the same ranks."""
    cells = (cell(20, 1 - m / 20, 1, model=f"m{m}", shots=k, **columns) for m in range(models) for k in shots)
    return bench([row for rows in cells for row in rows], labels=LABELS)


@pytest.mark.parametrize("read", [{}, {"reading": "World"}])
def test_charts_name_their_task_and_show_the_reference_only_if_it_was_read(charts, read):
    found = charts(models(2, (0, 5, 20), task="news", **read))
    assert all("news" in texts(figure) for figure in found.values())
    assert ["reference" in texts(found[name]) for name in ("news-scores", "news-ranks")] == [bool(read)] * 2
    assert len(found["news-scores"].axes[0].lines) == 6 + bool(read)
    assert "shots (evenly spaced)" in texts(found["news-scores"])


@pytest.mark.slow
def test_so_do_the_charts_of_designs(charts, tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    sections = "[many_shot]\nper_class = [1]\n[controls]\norders = 2"
    found = charts(run(tmp_path, sections, top="shots = [3]", sample=20))
    assert {"news-many_shot", "news-controls"} < found.keys()
    assert all("news" in texts(figure) and "reference" not in texts(figure) for figure in found.values())


@pytest.mark.slow
def test_ranks_fit_a_page_with_a_rule_between_conditions(charts):
    ranks = [figure for name, figure in charts(models(9, range(5))).items() if name.startswith("ranks")]
    assert [(len(each.axes[0].get_yticks()), len(each.axes[0].lines)) for each in ranks] == [(27, 2), (18, 1)]
    assert max(each.get_figheight() for each in ranks) < 9
    assert texts(ranks[1]).count("–") == 18
