"""The operator's settings: what exists, and what is allowed."""

from interlock.config.loading import config_from, load_config
from interlock.config.rules import rules_of
from interlock.config.secrets import Secret
from interlock.config.settings import Config

__all__ = ["Config", "Secret", "config_from", "load_config", "rules_of"]
