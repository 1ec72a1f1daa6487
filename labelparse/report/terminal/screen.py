"""Paragraphs and tables that fit a terminal."""

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from labelparse.report.safe_text import one_line
from labelparse.report.tables.text_table import TextTable, by_heading, is_grouped, split_columns

LONG_TEXT = 30
"""A table's texts that are longer than this go below their row."""


class Screen:
    """Lines that fit a console. Names are only ever added as plain text, so none is read as markup."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.width = max(min(console.width, 120), 40)
        self.lines: list[Text] = []

    def say(self, text: str = "", style: str = "", prefix: str = "") -> None:
        for number, line in enumerate(Text(one_line(text), style).wrap(self.console, self.width - len(prefix))):
            line.rstrip()
            self.lines.append(Text(" " * len(prefix) if number else prefix) + line)

    def verbatim(self, text: str, style: str = "") -> None:
        """A line that is not wrapped, so that it can be copied whole."""
        self.lines.append(Text(one_line(text), style))

    def heading(self, title: str, style: str = "bold") -> None:
        self.say()
        self.say(title, style)

    def bullets(self, title: str, sentences: list[str]) -> None:
        if sentences:
            self.heading(title)
            for sentence in sentences:
                self.say(sentence, prefix="- ")

    def tables(self, tables: list[TextTable]) -> None:
        for table in tables:
            self.heading(table.title)
            if table.caption:
                self.say(table.caption, "dim")
            self._rows(table)

    def _rows(self, table: TextTable) -> None:
        """As many blocks of columns as the width needs."""
        header, *rows = ([one_line(text) for text in row] for row in (table.header, *table.rows))
        longest = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
        grouped = is_grouped(table) or (header[0] == "Model" and len(header) > 1 and longest[0] > LONG_TEXT)
        places = range(1 if grouped else 0, len(header))
        below = [place for place in places[1:] if longest[place] > LONG_TEXT and not table.numeric[place]]
        widths = {place: min(longest[place], self.width // 2) for place in places if place not in below}
        parts = split_columns(table, {place: width + 2 for place, width in widths.items()}, self.width)

        def line(row: list[str], part: list[int]) -> str:
            return "  ".join(fit(row[place], widths[place], table.numeric[place]) for place in part)

        for part in parts:
            self.say(line(header, part), "dim", "  ")
            for heading, section in by_heading(rows, grouped).items():
                if heading:
                    self.say(heading)
                for row in section:
                    self.say(line(row, part), prefix="  ")
                    rest = [f"{header[place]}: {row[place].rstrip('.')}." for place in below if row[place]]
                    if rest and part is parts[-1]:
                        self.say(" ".join(rest), prefix="    ")

    @property
    def text(self) -> Text:
        """The lines, without a blank one at the top."""
        return Text("\n").join(self.lines if self.lines[0].plain else self.lines[1:])


def fit(text: str, width: int, right: bool = False) -> str:
    """Text padded to a width. A longer one loses its middle, as names often differ only at their end."""
    if cell_len(text) > width:
        end = set_cell_size(text[::-1], width // 2).rstrip()[::-1]
        text = f"{set_cell_size(text, width - 1 - cell_len(end))}…{end}"
    gap = " " * (width - cell_len(text))
    return gap + text if right else text + gap
