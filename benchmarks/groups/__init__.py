"""The suite's groups of rows, in the order in which they run. Each is one table."""

from benchmarks.groups import costs, crash, database, fleet, rivals, scale, shapes

GROUPS = {
    "rivals": rivals.GROUP,
    "scale": scale.GROUP,
    "costs": costs.GROUP,
    "fleet": fleet.GROUP,
    "crash": crash.GROUP,
    "shapes": shapes.GROUP,
    "database": database.GROUP,  # last, since Postgres is busy writing its million runs for minutes after
}
