"""The `[models.<name>]` tables of the configuration."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from interlock.config.fields import Amount, Count, PositiveDuration, Settings
from interlock.config.secrets import Secret

MAX_OUTPUT_TOKENS = 1_000_000
MAX_PRICE = 1_000_000

_UsdPerMillion = Annotated[Amount, Field(le=MAX_PRICE)]


class PriceSettings(Settings):
    """USD a million tokens."""

    input: _UsdPerMillion
    output: _UsdPerMillion
    cached_input: _UsdPerMillion | None = None  # by default, the same as `input`


class ModelSettings(Settings):
    provider: Literal["openai", "anthropic", "google", "scripted"]
    model: str = ""
    base_url: str | None = None
    api_key: Secret | None = None
    price: PriceSettings | None = None
    fallback: str | None = None
    concurrency: Count | None = None
    requests_per_minute: Annotated[Amount, Field(gt=0)] | None = None
    timeout: PositiveDuration = 120.0
    max_output_tokens: Annotated[Count, Field(le=MAX_OUTPUT_TOKENS)] = 4096
    temperature: Annotated[Amount, Field(le=2)] | None = None
    native_output: bool | None = None  # send an answer's schema in the provider's own field; None decides
    script: str | None = None

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError('must be an http or https address, such as "http://127.0.0.1:8080/v1".')
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("can't hold a user, a password, a query or a fragment. Put a key in api_key.")
        return url

    @model_validator(mode="after")
    def _fits_its_provider(self) -> Self:
        if self.provider == "scripted":
            file, _, function = (self.script or "").rpartition(":")
            if not file.endswith(".py") or not function.isidentifier():
                raise ValueError('is scripted, so it needs script = "file.py:function".')
            if self.base_url or self.api_key:
                raise ValueError("is scripted, so it calls nothing. Remove base_url and api_key.")
        elif self.script is not None:
            raise ValueError('has a script, which is only for provider = "scripted".')
        elif not self.model:
            raise ValueError('must say which model to call, with model = "...".')
        elif self.api_key is None and self.base_url is None:
            variable = f"{self.provider.upper()}_API_KEY"
            raise ValueError(f'needs api_key = {{env = "{variable}"}}, or the base_url of your own server.')
        return self
