"""Charts that read live cells, with their values cached for viewers that do not calculate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from openpyxl.chart import BarChart, LineChart, ScatterChart
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.data_source import AxDataSource, NumData, NumDataSource, NumRef, NumVal, StrData, StrRef, StrVal
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.marker import DataPoint, Marker
from openpyxl.chart.series import Series, SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.text import (
    CharacterProperties,
    Paragraph,
    ParagraphProperties,
    RegularTextRun,
    RichTextProperties,
)

from chinchilla_xl.core.model.scaling import FLOPS_DECADES
from chinchilla_xl.core.tracing.formula import Formula, is_number
from chinchilla_xl.core.tracing.later import when_known
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, span, values_in
from chinchilla_xl.workbooks.layout.styles import MUTED, NAVY, RULE, SERIES_COLOURS

MONEY = Unit.SHORT_MONEY.number_format
SIGNED_MONEY = "#,##0;(#,##0);0"
SIGNED_MILLIONS = '#,##0.0,,"M";(#,##0.0,,"M");0'
COUNT = '[>=1000000000000]#,##0,,,,"T";[>=1000000000]#,##0,,,"B";#,##0,,"M"'


class Axis(NamedTuple):
    # A Formula is a cell that holds the title.
    title: str | Formula = ""
    number_format: str = "General"
    # Giving both ends makes the axis logarithmic.
    ends: tuple[float, float] | None = None


BUDGET_AXIS = Axis("Training compute, FLOPs", "0E+00", (FLOPS_DECADES[0], FLOPS_DECADES[-1]))
SIZE_AXIS = Axis("Parameters", COUNT, (1e7, 1e14))


class Points(NamedTuple):
    x: Formula
    y: Formula
    joined: bool = True


def _lettering(size: int, colour: str = MUTED, bold: bool = False) -> CharacterProperties:
    return CharacterProperties(sz=size * 100, b=bold, solidFill=colour)


def _plain_text() -> RichText:
    style = _lettering(9)
    return RichText(RichTextProperties(), p=[Paragraph(ParagraphProperties(defRPr=style), endParaRPr=style)])


def _title(text: str | Formula, style: CharacterProperties) -> Title:
    if isinstance(text, Formula):
        look = RichText(RichTextProperties(), p=[Paragraph(ParagraphProperties(defRPr=style), endParaRPr=style)])
        return Title(Text(strRef=_texts(Formula.of(anchored(text).text, values_in(text)))), overlay=False, txPr=look)
    paragraph = Paragraph(ParagraphProperties(defRPr=style), r=[RegularTextRun(style, text)])
    return Title(Text(rich=RichText(p=[paragraph])), overlay=False)


def _numbers(cells: Formula) -> NumRef:
    def cache(values: Sequence[Any]) -> None:
        points = [NumVal(place, v=value) for place, value in enumerate(values) if is_number(value)]
        reference.numCache = NumData("General", len(values), points)

    reference = NumRef(cells.text)
    when_known(cache, cells.value)
    return reference


def _texts(cells: Formula) -> StrRef:
    def cache(values: Sequence[Any]) -> None:
        reference.strCache = StrData(len(values), [StrVal(place, value or "") for place, value in enumerate(values)])

    reference = StrRef(cells.text)
    when_known(cache, cells.value)
    return reference


def _categories(cells: Formula) -> AxDataSource:
    def choose(values: Sequence[Any]) -> None:
        known = Formula.of(cells.text, values)
        source.numRef, source.strRef = (_numbers(known), None) if is_number(values[0]) else (None, _texts(known))

    source = AxDataSource(strRef=StrRef(cells.text))
    when_known(choose, cells.value)
    return source


def _stroke(colour: str, width: int = 9525) -> GraphicalProperties:
    return GraphicalProperties(ln=LineProperties(solidFill=colour, w=width))


def _finish(chart: Any, title: str | Formula, across: Axis, up: Axis) -> Any:
    chart.title = _title(title, _lettering(11, NAVY, True))
    chart.roundedCorners, chart.varyColors = False, False
    chart.graphical_properties = _stroke(RULE)
    for axis, settings in ((chart.x_axis, across), (chart.y_axis, up)):
        axis.delete, axis.txPr, axis.spPr, axis.tickLblPos = False, _plain_text(), _stroke(RULE), "low"
        axis.title = (
            _title(settings.title, _lettering(9)) if isinstance(settings.title, Formula) or settings.title else None
        )
        axis.number_format, axis.majorGridlines = settings.number_format, None
        if settings.ends:
            axis.scaling.logBase, (axis.scaling.min, axis.scaling.max) = 10, settings.ends
            axis.majorUnit = 10
    chart.x_axis.axPos = "b"
    chart.y_axis.majorGridlines = ChartLines(_stroke(RULE))
    if len(chart.series) == 1:
        chart.legend = None
    else:
        chart.legend.position, chart.legend.overlay, chart.legend.txPr = "b", False, _plain_text()
    return chart


def _add_series(chart: Any, categories: Formula, series: Mapping[str, Formula]) -> None:
    for place, (name, cells) in enumerate(series.items()):
        values = NumDataSource(_numbers(span(cells)))
        chart.series.append(Series(place, place, SeriesLabel(v=name), cat=_categories(span(categories)), val=values))


def bars(
    title: str | Formula,
    categories: Formula,
    series: Mapping[str, Formula],
    up: Axis,
    across: Axis = Axis(),  # noqa: B008
    sideways: bool = False,
    colours: Sequence[str] = SERIES_COLOURS,
) -> Any:
    """Stacked, if there are several series. A single series shows its figures on the bars."""
    chart: Any = BarChart(
        barDir="bar" if sideways else "col", grouping="stacked" if len(series) > 1 else "clustered", gapWidth=45
    )
    chart.overlap = 100
    _add_series(chart, categories, series)
    for each, colour in zip(chart.series, colours, strict=False):
        each.spPr, each.invertIfNegative = GraphicalProperties(solidFill=colour), False
    _finish(chart, title, across, up)
    if up.number_format in (MONEY, COUNT):
        # A bar that does not start at zero misleads.
        chart.y_axis.scaling.min = 0
    if len(series) == 1 and len(categories.terms) < 15:
        hidden: Any = dict.fromkeys(
            ("showLegendKey", "showCatName", "showSerName", "showPercent", "showBubbleSize"), False
        )
        chart.series[0].dLbls = DataLabelList(txPr=_plain_text(), showVal=True, **hidden)
    if sideways:
        chart.x_axis.scaling.orientation, chart.x_axis.axPos = "maxMin", "l"
        chart.y_axis.crosses, chart.y_axis.axPos, chart.y_axis.tickLblPos = "max", "b", "nextTo"
    return chart


def _draw(series: Any, colour: str, joined: bool = True, size: int = 8) -> None:
    series.smooth = False
    series.spPr = _stroke(colour, 22225) if joined else GraphicalProperties(ln=LineProperties(noFill=True))
    dot = GraphicalProperties(solidFill=colour, ln=LineProperties(solidFill=colour))
    series.marker = Marker("none") if joined else Marker("circle", size, dot)


def lines(
    title: str, categories: Formula, series: Mapping[str, Formula], up: Axis, across: Axis, marked: int | None = None
) -> Any:
    """Evenly spaced points. `marked` is the place of one on the first line to pick out."""
    chart: Any = LineChart()
    _add_series(chart, categories, series)
    for each, colour in zip(chart.series, SERIES_COLOURS, strict=False):
        _draw(each, colour)
    if marked is not None:
        dot = Marker("circle", 9, GraphicalProperties(solidFill=SERIES_COLOURS[2]))
        chart.series[0].dPt = [DataPoint(marked, marker=dot)]
    return _finish(chart, title, across, up)


def scatter(
    title: str, series: Mapping[str, Points], up: Axis, across: Axis, colours: Sequence[str] = SERIES_COLOURS
) -> Any:
    chart: Any = ScatterChart(scatterStyle="lineMarker")
    for place, ((name, points), colour) in enumerate(zip(series.items(), colours, strict=False)):
        x, y = AxDataSource(numRef=_numbers(span(points.x))), NumDataSource(_numbers(span(points.y)))
        chart.series.append(XYSeries(place, place, SeriesLabel(v=name), xVal=x, yVal=y))
        _draw(chart.series[-1], colour, points.joined, 8 if len(points.x.terms) < 20 else 4)
    return _finish(chart, title, across, up)
