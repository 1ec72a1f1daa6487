"""Old import path, to be deleted."""

from labelparse.analysis.counting.parser_set import CountJob, ParserSet
from labelparse.analysis.counting.user_parsers import name_parsers

Panel = ParserSet
named = name_parsers
__all__ = ["CountJob", "Panel", "named"]
