"""From replies to statistics.

In the order of the work:

- `counting/` reads every reply with every parser, and keeps joint counts, which add up across workers.
- `groups` arranges the counts into tasks and groups. A group is the replies that one score is made from.
- `stats/` has the metrics, intervals and tests, on arrays.
- `validation/` draws a sheet to annotate, and corrects the statistics by it.
- `group_scores` scores one group, and `comparing/` compares groups.
- `analysis` holds all of a task's results, and `result_tables` gives them as rows.

`scoring` is the public `score`, which takes predictions and needs only `stats/`.
"""

from labelparse.analysis.comparing.regimes import Thresholds
from labelparse.analysis.scoring import Score, score

__all__ = ["Score", "Thresholds", "score"]
