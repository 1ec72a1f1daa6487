"""A field type for pydantic that turns a verbose reply into a member of an Enum or a Literal."""

from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from labelparse.parsing.parser import Parser

T = TypeVar("T")


class ReadLabel:
    """Marks a field, as `Annotated[Sentiment, ReadLabel(aliases=...)]`. `settings` are those of `Parser`.

    A list, set or tuple of the labels reads a reply with `multiple=True`. A reply that gives no label is None where
    the annotated type allows None, and otherwise a validation error of the type `no_label`, with the reason in its
    context.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings = settings

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        members = get_args(source) if get_origin(source) in (Union, UnionType) else (source,)
        kinds = [member for member in members if member is not NoneType]
        optional = len(kinds) < len(members)
        container = get_origin(kinds[0]) if get_origin(kinds[0]) in (list, set, frozenset, tuple) else None
        labels = get_args(kinds[0])[0] if container else kinds[0]
        if len(kinds) != 1 or not _lists_labels(labels):
            raise TypeError(f"a label field needs one Enum or Literal, with or without None, not {source}")
        if self.settings.get("multiple") and not container:
            raise TypeError(f"a field of several labels needs a list, set or tuple, not {source}")
        settings: dict[str, Any] = self.settings | {"multiple": bool(container)}
        parser = Parser(labels, **settings)

        def read(value: Any) -> Any:
            if isinstance(value, Enum) or not isinstance(value, str):
                return value
            reading = parser.explain(value)
            if reading.reason and not optional:
                context = {"reason": reading.reason, "labels": ", ".join(parser.label_set.names)}
                raise PydanticCustomError("no_label", "The reply gives none of {labels} ({reason})", context)
            return container(reading.label) if container and not reading.reason else reading.label

        return core_schema.no_info_before_validator_function(read, handler(source))


def _lists_labels(kind: Any) -> bool:
    return get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum))


Label = Annotated[T, ReadLabel()]
"""`Label[Sentiment]`, `Label[Literal["yes", "no"]]`, `Label[Sentiment | None]` or `Label[list[Sentiment]]`."""
