"""The single values of cases and manifests. Unlike navfit's own, they take no "1" for 1."""

import datetime
import re
from collections.abc import Callable
from typing import Annotated, Any

from navfit_core.kit import Expected, reader_for

_DATE = re.compile(r"\d{4}-\d\d-\d\d(T.+)?", re.ASCII)


def _number(wanted: str, holds: Callable[[float], bool]) -> Callable[[Any, Any], float]:
    def read(value: Any, _: Any) -> float:
        if isinstance(value, str) or not holds(number := reader_for(float)(value, float)):
            raise Expected(wanted, value)
        return int(number) if number == int(number) and abs(number) < 2**53 else float(number)

    return read


def _read_short(value: Any, _: Any) -> str:
    if not 0 < len(text := str(reader_for(str)(value, str))) < 500:
        raise Expected("text of 1 to 499 characters", value)
    return text


def _read_name(value: Any, _: Any) -> str:
    if not _read_short(value, str).strip():
        raise Expected("a name that is not blank", value)
    return str(value)


def _read_date(value: Any, _: Any) -> str:
    try:
        datetime.datetime.fromisoformat(_DATE.fullmatch(value)[0])  # type: ignore[index]
    except (TypeError, ValueError):
        raise Expected("an ISO 8601 date or date-time", value) from None
    return str(value)


Short = Annotated[str, _read_short]
Name = Annotated[str, _read_name]
"""An entity's label. A blank one would be found in nearly every row."""
Date = Annotated[str, _read_date]
Longitude = Annotated[float, _number("a longitude from -180 to 180", lambda n: abs(n) <= 180)]
Latitude = Annotated[float, _number("a latitude from -90 to 90", lambda n: abs(n) <= 90)]
Amount = Annotated[float, _number("a number of 0 or more", lambda n: n >= 0)]
Size = Annotated[float, _number("a number above 0", lambda n: n > 0)]
Fraction = Annotated[float, _number("a number from 0 to 1", lambda n: 0 <= n <= 1)]
Whole = Annotated[int, _number("a whole number of 0 or more", lambda n: n >= 0 and n == int(n))]
Point = tuple[Longitude, Latitude]
