"""A real Jupyter kernel, and what a notebook would keep of each cell."""

import contextlib
import os
import sys
from dataclasses import dataclass, field
from html.parser import HTMLParser

from jupyter_client import KernelManager


@dataclass
class Cell:
    printed: str = ""
    #: Of its last expression, by MIME type.
    result: dict = field(default_factory=dict)
    error: str = ""
    #: Each state of its other displays.
    displays: list = field(default_factory=list)


class Notebook:
    def __init__(self, manager, client):
        self.interrupt = manager.interrupt_kernel
        self._client = client

    def run(self, code, watch=lambda cell: None):
        """`watch` sees the cell whenever it has changed."""
        cell = Cell()

        def take(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                cell.printed += content["text"]
            elif kind == "execute_result":
                cell.result = content["data"]
            elif kind == "error":
                cell.error = f"{content['ename']}: {content['evalue']}"
            elif kind in ("display_data", "update_display_data"):
                cell.displays.append(content["data"])
            else:
                return
            watch(cell)

        self._client.execute_interactive(code, output_hook=take, timeout=240, stop_on_error=False)
        return cell


@contextlib.contextmanager
def open_notebook(folder, python=sys.executable):
    manager = KernelManager(transport="ipc", ip=str(folder / "k"))
    manager.kernel_spec.argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    # Under pytest, ipykernel would leave the output of native code alone.
    variables = {**os.environ, "CI": "", "IPYTHONDIR": str(folder / "ipython")}
    variables.pop("PYTEST_CURRENT_TEST", None)
    manager.start_kernel(cwd=folder, env=variables)
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(240)
        yield Notebook(manager, client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


class Markup(HTMLParser):
    """The tags of some HTML, its text, and the text of each table row's cells."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.rows, self.text, self._is_in_row = set(), [], "", False
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._is_in_row = True
        elif tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag):
        self._is_in_row &= tag != "tr"

    def handle_data(self, data):
        self.text += data
        if self._is_in_row:
            self.rows[-1][-1] += data
