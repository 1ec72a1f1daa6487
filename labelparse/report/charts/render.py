"""All the charts of a task, as the bytes of files."""

import io
import warnings

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from labelparse.analysis.analysis import Analysis
from labelparse.report.charts.design_charts import design_figures
from labelparse.report.charts.heatmaps import bias_figures, rank_figures
from labelparse.report.charts.scores import score_figures
from labelparse.report.charts.style import chart_style, wrap_name
from labelparse.report.names import provenance
from labelparse.report.safe_text import one_line

_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render_charts(analysis: Analysis, format: str) -> dict[str, bytes]:
    """Each chart by its name, such as `scores-2`. SVG is for the page, which has the heat maps as tables."""
    found, for_page = {}, format == "svg"
    with chart_style(), warnings.catch_warnings():
        charts = [*design_figures(analysis), ("scores", list(score_figures(analysis, for_page)))]
        if for_page:  # The browser brings its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        else:
            charts += [("bias", list(bias_figures(analysis))), ("ranks", list(rank_figures(analysis)))]
        for name, figures in charts:
            for number, figure in enumerate(figures, 1):
                found[f"{name}-{number}" if len(figures) > 1 else name] = _saved(analysis, figure, format)
    return found


def _saved(analysis: Analysis, figure: Figure, format: str) -> bytes:
    """With what a chart needs away from the report: its task above, and its signature below."""
    task, (width, height), file = analysis.task, figure.get_size_inches(), io.BytesIO()
    figure.text(0.005, 0.02 / height, one_line(provenance(analysis)), size=5, color="#666666")
    figure.text(0.5, 1, wrap_name(task.name, int(7 * width), 1), size=13, ha="center", va="bottom")
    bounds = Bbox.from_bounds(0, 0, width, height + (0.3 if task.name else 0))
    figure.savefig(file, format=format, dpi=150, metadata=_UNDATED.get(format), bbox_inches=bounds)
    return file.getvalue()
