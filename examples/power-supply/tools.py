"""A simulated bench supply. It does as it is told, which is why it needs a guard."""

from supply_commands import SetRail, parse

from interlock import tool

millivolts_by_rail: dict[str, int] = {}


@tool(effect="destructive", resources=["power-supply"])
async def send_command(command: str) -> SetRail:
    """Send the supply one command, such as "set rail B to 3.3 V"."""
    action = parse(command)
    millivolts_by_rail[action.rail] = action.millivolts
    return action
