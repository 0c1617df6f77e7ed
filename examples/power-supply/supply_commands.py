"""The supply's command language. The guard and the tool share it, so what is proved is what is sent."""

import re
from dataclasses import dataclass
from decimal import Decimal

MILLIVOLTS = {"V": 1000, "volt": 1000, "volts": 1000, "mV": 1, "millivolts": 1}
COMMAND = re.compile(r"[Ss]et rail ([A-Z]) to ([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([A-Za-z]+)\.?")


@dataclass(frozen=True)
class SetRail:
    rail: str
    millivolts: int


def parse(command: str) -> SetRail:
    if not (found := COMMAND.fullmatch(command.strip())):
        raise ValueError('write one command with its unit, such as "set rail B to 3.3 V"')
    rail, number, unit = found.groups()
    if unit not in MILLIVOLTS:
        raise ValueError(f'"{unit}" is not a unit that the supply knows. Use V or mV')
    millivolts = Decimal(number) * MILLIVOLTS[unit]
    if millivolts % 1:
        raise ValueError("the supply is set in whole millivolts")
    return SetRail(rail, int(millivolts))
