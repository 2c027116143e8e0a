from typing import NamedTuple


class Row(NamedTuple):
    """A figure that someone measured on real hardware, beside the model's."""

    id: str
    workload: str
    unit: str
    measured: float
    modelled: float
    tolerance: float
    """The largest relative error that the tests accept."""

    @property
    def error(self) -> float:
        return self.modelled / self.measured - 1

    @property
    def holds(self) -> bool:
        return abs(self.error) <= self.tolerance
