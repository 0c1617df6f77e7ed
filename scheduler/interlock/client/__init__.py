"""Interlock's operations over HTTP."""

from interlock.client.blocking import BlockingClient
from interlock.client.client import Client

__all__ = ["BlockingClient", "Client"]
