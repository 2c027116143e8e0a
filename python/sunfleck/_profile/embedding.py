"""The page as a notebook's output.

It lies in a sandboxed frame, so that its styles, scripts and ids are its own. A notebook that is
not trusted drops the frame, and then the table beside it still says where the time goes.
"""

import html

from sunfleck import _html
from sunfleck._profile import overview, page
from sunfleck._profile.runs import NONE_RECORDED, Runs

#: A notebook keeps each output in its file, and the browser keeps them all open.
MOST_BYTES = 4 << 20

# The page tells its height, which nothing outside a sandbox can measure.
_ON_LOAD = (
    "this.nextSibling.hidden = true;"
    "window.addEventListener('message', (event) => {"
    "if (event.source === this.contentWindow) this.style.height = Number(event.data) + 'px'; });"
    "this.contentWindow.postMessage('height', '*')"
)


def output(runs: Runs) -> str:
    if not runs:
        return _html.output(_html.paragraph(NONE_RECORDED))
    frame = (
        f'<iframe sandbox="allow-scripts" title="Sunfleck profile" onload="{_ON_LOAD}" '
        'style="display:block;width:100%;height:900px;border:0" '
        f'srcdoc="{html.escape(page.page(runs, MOST_BYTES))}"></iframe>'
    )
    return _html.output(frame, f"<div>{_summary(runs)}</div>")


def _summary(runs: Runs) -> str:
    rows = (overview.operation_row(name, own) for name, own in runs.by_name.items())
    return (
        _html.paragraph(_html.Strong(overview.heading(runs)))
        + _html.table(overview.OPERATION_HEAD, rows, "<>>><")
        + _html.paragraph(_html.left_out(len(runs.by_name)))
    )
