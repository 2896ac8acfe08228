"""Reading the JSON in a model's reply."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)

_MOST_STARTS = 200


def objects_in(reply: str, model: type[M]) -> list[M]:
    """The valid members of the first JSON list that has any, whatever text surrounds it."""
    for start in list(re.finditer(r"\[\s*\{", reply))[:_MOST_STARTS]:
        with suppress(ValueError, RecursionError):
            rows = json.JSONDecoder().raw_decode(reply, start.start())[0]
            if found := [valid for row in rows if (valid := _validated(model, row))]:
                return found
    return []


def _validated(model: type[M], row: Any) -> M | None:
    try:
        return model.model_validate(row)
    except ValidationError:
        return None
