"""Single transfers: tt-metal's table of NoC latencies measured on Blackhole.

The table does not say where its cores were. Core 0 sends here, and the receivers are placed where
the table's own latencies put them.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

import komorebi as km
import sunfleck
from sunfleck._calibration.row import Row

KERNEL = Path(__file__).parent / "kernels" / "transfers.cpp"
READ, WRITE, READ_BANK, WRITE_BANK, READ_PAGES, MULTICAST, LOOPBACK = range(7)
CASES = list(itertools.product((1, 16, 256), (64, 2048, 16384)))

# The name, the kind, the first and last receiver's (x, y), and cycles for each of CASES (0: none).
# fmt: off
TABLE = [
    ("L1 read, other row and column", READ, (1, 1), (1, 1),
     (373, 414, 636, 880, 929, 4633, 9280, 9312, 68423)),
    ("L1 read, same column", READ, (0, 1), (0, 1),
     (226, 253, 503, 724, 777, 4472, 9129, 9160, 68254)),
    ("L1 write, other row and column", WRITE, (1, 1), (1, 1),
     (358, 403, 629, 709, 908, 4614, 6228, 9070, 67751)),
    ("L1 write, same column", WRITE, (0, 1), (0, 1),
     (208, 251, 484, 555, 764, 4450, 6073, 8932, 67673)),
    ("DRAM read, one bank", READ_BANK, (0, 0), (0, 0),
     (481, 538, 841, 810, 1242, 6074, 6089, 12898, 0)),
    ("DRAM write, one bank", WRITE_BANK, (0, 0), (0, 0),
     (381, 413, 669, 776, 974, 5692, 7019, 13064, 0)),
    ("DRAM read, interleaved", READ_PAGES, (0, 0), (0, 0),
     (480, 537, 832, 977, 1042, 4705, 7361, 9105, 0)),
    ("multicast to 4", MULTICAST, (6, 5), (7, 6),
     (626, 648, 877, 4764, 5280, 9041, 71240, 79367, 139387)),
    ("multicast to 4, loopback", LOOPBACK, (0, 0), (1, 1),
     (395, 427, 675, 978, 1523, 5315, 10350, 18823, 79196)),
    ("multicast to a row of 11, loopback", LOOPBACK, (0, 0), (10, 0),
     (468, 501, 740, 3930, 4462, 8251, 0, 0, 0)),
    ("multicast to 110, loopback", LOOPBACK, (0, 0), (10, 9),
     (779, 812, 1059, 6371, 6914, 10773, 95894, 104363, 166127)),
]
# fmt: on


def rows() -> Iterator[Row]:
    with km.Session() as session:
        tensor = session.empty((256, 16384), "uint8")
        place = session.nocs().noc_xy
        buffers = [km.Buffer(0, "uint32", 4, 1), km.Buffer(1, "uint8", 16384, 1)]
        for name, kind, first, last, figures in TABLE:
            receivers = (last[0] - first[0] + 1) * (last[1] - first[1] + 1)
            for (count, size), measured in zip(CASES, figures, strict=True):
                if not measured:
                    continue
                words = [kind, count, size, tensor.address, *place[first], *place[last], receivers]
                sunfleck.launch(
                    session, reader=sunfleck.Kernel(KERNEL, args=words), buffers=buffers
                )
                cycles = int(session.read_buffer(0, 0).pages.view("uint32")[0, 0])
                yield Row("N", f"{name}: {count} x {size} B", "cycles", measured, cycles)
