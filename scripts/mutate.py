"""Makes one mistake at a time in the examples' kernels and in ttnn's, and checks each mutant.

A mutant must be reported, or give the right answer, or differ only by plain arithmetic.

    python scripts/mutate.py [EXAMPLE ... | ascendc | ttnn]
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mutants import ascend, blackhole, wheel

_OTHERS = {"ascendc": ascend.verdicts, "ttnn": wheel.verdicts}


def verdicts_of(name: str, folder: Path) -> Iterator[tuple[str, str, str]]:
    return _OTHERS[name](folder) if name in _OTHERS else blackhole.verdicts(folder, name)


def main() -> int:
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or [*blackhole.NAMES, *_OTHERS]:
            for place, change, verdict in verdicts_of(name, Path(folder)):
                verdicts[verdict] += 1
                print(f"{place}: {change}: {verdict}", flush=True)
    harmless, arithmetic, silent = (verdicts[key] for key in ("harmless", "arithmetic", "SILENT"))
    reported = verdicts.total() - harmless - arithmetic - silent
    print(
        f"{verdicts.total()} mutants: {reported} reported, {harmless} harmless, "
        f"{arithmetic} arithmetic, {silent} silent"
    )
    return 1 if silent else 0


if __name__ == "__main__":
    sys.exit(main())
