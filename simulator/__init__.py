"""A seeded simulation of real workers, a database in memory and an outside world. See docs/simulation.md."""
