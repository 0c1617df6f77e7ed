"""What a worker can call: Python functions, models, MCP servers, HTTP endpoints and commands."""

from interlock.tools.context import Context
from interlock.tools.decorators import Lifespan, Tool, lifespan, tool

__all__ = ["Context", "Lifespan", "Tool", "lifespan", "tool"]
