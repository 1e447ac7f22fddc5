"""What a figure measures. The unit decides how it is read when typed, and how it is shown in a cell or a sentence."""

from __future__ import annotations

from enum import Enum

_SUFFIXED = '[>=999500000000]#,##0.00,,,,"T";[>=999500000]0.0,,,"B";0.0,,"M"'
_WHOLE = '#,##0;(#,##0);"–"'
# Inputs show every digit, so that a slip of a thousand is plain.
_EVERY_DIGIT = "#,##0"


class Unit(Enum):
    """Each has its name beside a figure, where {} is the currency, its number format, and that of a cell to type in."""

    NONE = ()
    TEXT = ()
    PARAMS = "parameters", _SUFFIXED, _EVERY_DIGIT
    TOKENS = "tokens", _SUFFIXED, _EVERY_DIGIT
    FLOPS = "FLOPs", "0.00E+00"
    LOSS = "lower is better", "0.0000"
    MONEY = "{}", _WHOLE, _EVERY_DIGIT
    # Of money, hours or tokens, as a journal has them.
    AMOUNT = "", "#,##0.00_);(#,##0.00)"
    THOUSANDS = "{}", '#,##0,;(#,##0,);"–"'
    DAILY_MONEY = "{} a day", _WHOLE
    BALANCE = "{}", _WHOLE
    SHORT_MONEY = "{}", '[>=1000000000]#,##0.0#,,,"B";[>=1000000]0.0#,,"M";#,##0'
    PRICE = "{} a GPU-hour", "#,##0.00#"
    TOKEN_PRICE = "{} a million tokens", "#,##0.00#"
    SEAT_PRICE = "{} a month", "#,##0.00#"
    UNIT_COST = "{}", "#,##0.000"
    SHARE = "%", "0.0%;(0.0%)"
    WHOLE_SHARE = "%", "0%;(0%)"
    FINE_SHARE = "%", "0.00%;(0.00%)"
    TIMES = "times", "#,##0.00"
    COUNT = "", "#,##0"
    LENGTH = "tokens", "#,##0"
    SPEED = "tokens a second", "#,##0"
    GPUS = "GPUs", _WHOLE
    HOURS = "GPU-hours", _WHOLE
    DAILY_HOURS = "GPU-hours a day", _WHOLE
    DAYS = "days", '#,##0.0;(#,##0.0);"–"', "#,##0.0"
    WHOLE_DAYS = "days", "#,##0"
    MONTHS = "months", "#,##0.0"
    DATE = "", "d mmm yyyy"
    MONTH = "", "mmm yyyy"
    # The end of time has no date.
    PERIOD_EDGE = "", '[>2900000]"the end";mmm "’"yy'
    MONTH_OR_NONE = "", 'mmm yyyy;;"–"'
    YEAR = "", "0"
    NUMBER = "", "[>=1000000]0.000E+00;[<=-1000000]-0.000E+00;0.0000", "General"
    COEFFICIENT = "", "[>=1000000]0.000E+00;0.0#####"
    FIGURE = "", "[>=1000000000000]0.000E+00;#,##0.00"
    SCIENTIFIC = "", "0.000E+00"
    CHECK = "", '"Fix";;"OK"'
    FLAG = "", '"Yes";;"–"'
    HIDDEN = "", ";;;"
    CHIP = ()
    LAW = ()
    CURRENCY = ()
    CHOICE = ()
    RUNS = ()

    def __new__(cls, *_: str) -> Unit:
        # Units that look alike must stay apart, which they would not if their looks were their value.
        unit = object.__new__(cls)
        unit._value_ = len(cls.__members__)
        return unit

    def __init__(self, label: str = "", number_format: str = "General", typed_format: str = "") -> None:
        self.label, self.number_format, self.typed_format = label, number_format, typed_format or number_format

    __hash__ = object.__hash__


# A row of periods in one of these units has a total.
ADDED_UNITS = (Unit.MONEY, Unit.HOURS, Unit.DAYS, Unit.FINE_SHARE)
MONEY_UNITS = (Unit.MONEY, Unit.PRICE, Unit.TOKEN_PRICE, Unit.SEAT_PRICE)
