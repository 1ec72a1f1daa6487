"""Old import path, to be deleted."""

from labelparse.analysis.counting.joint_counts import (
    CAUSES,
    MODEL_ALONE,
    MODEL_LAST,
    REFERENCE,
    Counts,
    KeptReply,
    Outcome,
    answer_name,
)

__all__ = ["CAUSES", "MODEL_ALONE", "MODEL_LAST", "REFERENCE", "Counts", "KeptReply", "Outcome", "answer_name"]
