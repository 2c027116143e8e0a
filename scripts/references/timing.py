"""The constants of docs/timing.md."""

from references.readers.costs import cost_table


def blocks() -> dict[tuple[str, str], str]:
    return {
        ("timing", "constants"): cost_table("src/blackhole/chip/costs.hpp"),
        ("timing", "x280"): cost_table("src/blackhole/x280/costs.hpp"),
    }
