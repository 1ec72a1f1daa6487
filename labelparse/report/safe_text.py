"""Making users' and models' text safe to show."""

import re

from labelparse._util.escaping import printable

_BREAKS = re.compile("[\t\n\u2028\u2029\ufffe\uffff]")


def visible(text: str) -> str:
    """The text with its control codes and unpaired surrogates written as escapes."""
    return printable(text).encode(errors="backslashreplace").decode()


def one_line(text: str) -> str:
    """As `visible`, with tabs and line breaks escaped too."""
    return _BREAKS.sub(lambda found: ascii(found[0])[1:-1], visible(text))
