"""Each engine, with default settings, is killed while a bank's reply is on its way, and started again."""

import asyncio
import tempfile
from pathlib import Path

from benchmarks.bench import ENGINES, Bench, Group
from benchmarks.jobs import NoFigure
from benchmarks.results import Figure, Row
from benchmarks.targets import OURS

LOOK_SECONDS = 0.01


async def charges(bench: Bench) -> list[Row]:
    row = Row("Charges for one payment", "charges", {}, target="Interlock charges once")
    for name in bench.engines:
        if name != "limit":
            with row.figures.setdefault(ENGINES[name], Figure()).measuring():
                row.figures[ENGINES[name]] = await _kill_in_mid_charge(bench, name)
    if (ours := row.figures.get(OURS, Figure()).value) is not None:
        row.holds = ours == 1
    return [row]


async def _kill_in_mid_charge(bench: Bench, name: str) -> Figure:
    with tempfile.TemporaryDirectory() as bank:
        ledger = Path(bank, "ledger")
        async with bench.process(name, tuned=False) as doomed:
            paying = asyncio.create_task(doomed.ask("charge", ledger=str(ledger)))
            while not (ledger.exists() and ledger.read_text()):
                if (await asyncio.wait([paying], timeout=LOOK_SECONDS))[0]:
                    raise NoFigure(f"failed its check: the run was {paying.result()} with no charge")
            paying.cancel()
            await doomed.kill()
            async with bench.process(name, doomed.url, tuned=False) as restarted:
                ending = await restarted.ask("charge", ledger=str(ledger))
        return Figure([len(ledger.read_text().splitlines())], note=f"the run ends {ending}")


GROUP = Group("Killed in mid-charge", {"charge": charges})
