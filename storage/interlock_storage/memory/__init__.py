"""A store in memory, for the test harness and the simulator."""

from interlock_storage.memory.store import MemoryStore

__all__ = ["MemoryStore"]
