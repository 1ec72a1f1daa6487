"""A labels file whose aliases would read the commonest off-list answers."""

import json

from labelparse._util.formatting import counted
from labelparse.analysis.analysis import Analysis
from labelparse.report.safe_text import one_line, visible
from labelparse.report.tables.catalog import table_rows


def alias_file(analysis: Analysis) -> str:
    """The file's TOML, or nothing where no off-list answer has a likely label."""
    rows = [row for row in table_rows("off_list", analysis) if row["label"] is not None]
    if not rows:
        return ""
    task, first = analysis.task, analysis.task.groups[0].counts.first
    labels, texts = first.choices if first else (task.labels, None)
    options = (f"{_quoted(key)} = {_quoted(text)}" for key, text in zip(labels, texts or (), strict=False))
    for_task = f", for {one_line(task.name)}" if task.name else ""
    lines = [
        f"# A file for --labels-file{for_task}. Keep only the aliases that mean their label.",
        f"labels = {{ {', '.join(options)} }}" if texts else f"labels = [{', '.join(map(_quoted, labels))}]",
        "",
        "[aliases]",
    ]
    for label in dict.fromkeys(row["label"] for row in rows):
        entries = (
            f"    {_quoted(row['answer'])},  # {counted(row['count'], 'reply', 'replies')}; {row['evidence']}"
            for row in rows
            if row["label"] == label
        )
        lines += [f"{_quoted(label)} = [", *entries, "]"]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return visible(json.dumps(text, ensure_ascii=False))
