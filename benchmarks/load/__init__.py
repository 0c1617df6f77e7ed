"""The load tester, which drives a daemon over HTTP at a fixed arrival rate."""
