"""Runs AI-agent workflows as versioned graphs on Postgres."""
