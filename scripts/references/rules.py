"""The tables of docs/rules.md, from src/report/rule_table.hpp."""

from _sunfleck_native import _blackhole


def _lowering(treatment: _blackhole.RuleTreatment) -> str:
    if treatment.stops_because:
        return f"No: {treatment.stops_because}"
    text = f"Yes: {treatment.if_lowered}" if treatment.if_lowered else "Yes"
    return f"{text}. Always an error if {treatment.fatal_case}" if treatment.fatal_case else text


def _table(machine: str) -> str:
    lines = ["| Rule | Default | Broken when | Fix | Can be lowered |", "|---|---|---|---|---|"]
    for rule in _blackhole.rules():
        if treatment := getattr(rule, machine):
            category = "" if rule.category == "program fault" else f" (*{rule.category}*)"
            fix = rule.fix[0].upper() + rule.fix[1:].removesuffix(".")
            cells = f"`{rule.name}`{category}", treatment.severity, rule.meaning, fix
            lines.append(f"| {' | '.join(cells)} | {_lowering(treatment)} |")
    return "\n".join(lines)


def blocks() -> dict[tuple[str, str], str]:
    return {("rules", machine): _table(machine) for machine in ("blackhole", "ascend")}
