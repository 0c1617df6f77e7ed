"""What `bin/bench` runs."""

from benchmarks.cli import main

main()
