"""Proves that a command keeps the board within its ratings, whatever the supply's errors turn out to be."""

from dataclasses import dataclass

import z3
from supply_commands import SetRail, parse


@dataclass(frozen=True)
class Rail:
    min_mv: int
    max_mv: int
    min_load_ohms: int
    max_load_ohms: int
    max_ma: int


RAILS = {
    "A": Rail(min_mv=4500, max_mv=5500, min_load_ohms=10, max_load_ohms=50, max_ma=530),
    "B": Rail(min_mv=3000, max_mv=3600, min_load_ohms=8, max_load_ohms=40, max_ma=500),
}
GAIN_ERROR_PERCENT = 1
RIPPLE_MV = 20


def read_command(args) -> SetRail:
    action = parse(args["command"])
    if action.rail not in RAILS:
        raise ValueError(f"there is no rail {action.rail}")
    return action


def stays_within_limits(action: SetRail):
    rail = RAILS[action.rail]
    gain_error, ripple, load, output = z3.Reals("gain_error_percent ripple_mv load_ohms output_mv")
    assumptions = [
        z3.Abs(gain_error) <= GAIN_ERROR_PERCENT,
        z3.Abs(ripple) <= RIPPLE_MV,
        load >= rail.min_load_ohms,
        load <= rail.max_load_ohms,
        output == action.millivolts * (1 + gain_error / 100) + ripple,
    ]
    constraints = {
        f"at most {rail.max_mv} mV": output <= rail.max_mv,
        f"at least {rail.min_mv} mV": output >= rail.min_mv,
        f"at most {rail.max_ma} mA": output <= rail.max_ma * load,
    }
    return assumptions, constraints
