from typing import NamedTuple


class Row(NamedTuple):
    """A figure that someone measured on real hardware, beside the model's."""

    id: str
    workload: str
    unit: str
    measured: float
    modelled: float
    tolerance: float = 0.1
    """The largest relative error that the tests accept."""
    fitted: bool = True
    """Whether constants were chosen with it in view. If not, the model predicts it."""

    @property
    def error(self) -> float:
        return self.modelled / self.measured - 1

    @property
    def holds(self) -> bool:
        return abs(self.error) <= self.tolerance
