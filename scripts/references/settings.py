"""The table of docs/settings.md, from src/base/settings_table.hpp as it is built."""

from _sunfleck_native import _blackhole, settings

MACHINES = {"blackhole": "Blackhole", "ascend": "Ascend", "host": "host"}


def row_of(setting: _blackhole.Setting) -> str:
    name = f"`{setting.name}`" + ("" if setting.programs_give_it else " †")
    values = setting.allowed.replace("'", "`") or {"text": "text", "path": "a path"}[setting.kind]
    default = f"`{setting.otherwise}`" if setting.otherwise else setting.default_help
    if setting.second_variable:
        default = f"`${setting.second_variable}`, else {default}"
    machines = ", ".join(MACHINES[machine] for machine in setting.machines)
    return f"| {name} | {values} | {default} | {machines} | {setting.help} |"


def blocks() -> dict[tuple[str, str], str]:
    heading = ["| Setting | Values | Default | For | Meaning |", "|---|---|---|---|---|"]
    return {("settings", "settings"): "\n".join([*heading, *map(row_of, settings.TABLE.values())])}
