"""The base of everything that a study folder stores."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """Fields that a later release wrote are kept as they are."""

    model_config = ConfigDict(extra="allow")
