"""A bill's dates, however it writes them."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import as_month
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.tracing.dates import month_start, serial
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.dates import in_iso_order, order_shown
from chinchilla_xl.workbooks.tables.formats import as_text

_DATE = Input("Date", Unit.DATE, "", name="month")


def moment(cell: Any, order: str | None = None) -> float:
    """In days, as Excel counts them, by the file's own clock. A blank is NaN.

    With no `order`, a date that could go either way is read month first: whoever calls must ask about it.
    """
    text = re.sub(r" ?UTC$", "", as_text(cell).strip())
    if re.fullmatch(r"[12]\d{9}", text):
        text = datetime.fromtimestamp(int(text), UTC).isoformat()
    written = in_iso_order(text, order or order_shown([text]))
    with suppress(ValueError):
        # 202702 is a month, and Excel's count of days is a number.
        time = datetime.fromisoformat(written if isinstance(written, str) and len(written) > len("202702") else "")
        midnight = time.replace(hour=0, minute=0, second=0, microsecond=0)
        return serial(time) + (time - midnight) / timedelta(days=1)
    return written if isinstance(written, float) else read_amount(as_month(written), _DATE)[0]


def is_moment(text: str) -> bool:
    """A number such as 45000 is an amount before it is a date."""
    with suppress(InputError):
        return not re.fullmatch(r"\d{1,5}|\d+\.\d+", text) and moment(text) > 0
    return False


def month_of(days: Any, months_later: int = 0) -> Any:
    """Its first day, for one day or for many."""
    found = month_start(np.asarray(days, float), months_later)
    return found if np.ndim(days) else float(np.asarray(found))
