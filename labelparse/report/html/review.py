"""The page on which a person annotates a sheet: one file that works offline and loads nothing."""

from labelparse.analysis.validation.sheet import Sheet
from labelparse.replies.annotation import ID, needs_options
from labelparse.report.html.templating import asset, csp_hash, environment


def review_page(sheet: Sheet, saved_name: str) -> str:
    """The page's HTML. It holds neither gold nor any parser's answer, and saves the sheet as JSON Lines."""
    questions = [
        {
            "labels": reply.labels,
            "texts": list(reply.options.values()) if reply.options and needs_options(reply) else None,
            "multiple": reply.multiple,
        }
        for reply in sheet.replies
    ]
    identity = csp_hash(" ".join(row[ID] + row["chosen"] for row in sheet.rows))
    data = {"id": identity, "name": saved_name, "rows": sheet.rows, "questions": questions}
    style, script = asset("review.css"), asset("review.js")
    return environment().get_template("review.html").render(data=data, style=style, script=script, csp_hash=csp_hash)
