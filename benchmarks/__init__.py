"""The benchmark suite and the load tester, which `bin/bench` runs."""
