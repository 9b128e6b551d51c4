"""The flow of participants, drawn as in the CONSORT statement: stages on the left, those who left on the right."""

from collections.abc import Iterator, Sequence

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from analysis.report.figures.sheet import INK, LINE, MARGIN, MUTED, SIZE, WASH, WIDTH, Sheet
from analysis.report.lettering import wrap
from analysis.results import FlowChart

BOX = 208.0
PADDING = 6.0


def flow_chart(plot: FlowChart, simulated: bool) -> Iterator[Sheet]:
    if not plot.stages:
        return
    sheet = Sheet(simulated)
    stem, side = MARGIN + BOX / 2, WIDTH - MARGIN - BOX
    for at, (stage, left) in enumerate(plot.stages):
        sheet.y += _box(sheet, MARGIN, sheet.y, stage, WASH)
        if at < len(plot.stages) - 1:
            height = _box(sheet, side, sheet.y + 4, left, "white") + 8 if left else 20
            _arrow(sheet, (stem, stem), (sheet.y, sheet.y + height - 2.5), "v")
            if left:
                _arrow(sheet, (stem, side - 2.5), (sheet.y + height / 2,) * 2, ">")
            sheet.y += height
    yield sheet


def _box(sheet: Sheet, x: float, top: float, texts: Sequence[str], fill: str) -> float:
    head = wrap(texts[0], BOX - 2 * PADDING, SIZE)
    rest = [line for text in texts[1:] for line in wrap(text, BOX - 2 * PADDING - 8, SIZE, most=3)]
    height = (len(head) + len(rest)) * LINE + 2 * PADDING
    sheet.add(Rectangle((x, top), BOX, height, facecolor=fill, edgecolor=MUTED, lw=0.7))
    sheet.write(x + PADDING, top + PADDING, head)
    sheet.write(x + PADDING + 8, top + PADDING + len(head) * LINE, rest, ink=MUTED)
    return height


def _arrow(sheet: Sheet, x: Sequence[float], y: Sequence[float], head: str) -> None:
    sheet.add(Line2D(x, y, color=INK, lw=0.7, marker=head, markevery=[1], markersize=5, markeredgewidth=0))
