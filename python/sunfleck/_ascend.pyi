from collections.abc import Sequence

Array = tuple[int, int, Sequence[int], Sequence[int]]

class Tuning: ...

class Settings:
    threads: int

class Report:
    chip: str
    microseconds: float
    core_microseconds: list[float]
    busy: dict[str, float]
    bytes_read: int
    bytes_read_from_l2: int
    bytes_written: int
    timeline_left_out: int
    def timeline(self) -> list[tuple[int, int, str, str, bool, bytes, int, float, float]]: ...

class Arguments:
    bias: Array
    scale: Array
    per_token_scale: Array
    group_list: Sequence[int]
    tuning: Tuning
    settings: Settings
    def __init__(self, a: Array, b: Array, /) -> None: ...
    def result_shape(self) -> list[int]: ...
    def run(self, out: Array, /) -> Report: ...
