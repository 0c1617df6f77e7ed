"""What a worker can call: Python functions, models, MCP servers, HTTP endpoints and commands."""
