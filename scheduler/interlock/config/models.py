"""The `[models.<name>]` tables of the configuration."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from interlock.config.fields import Duration, Settings
from interlock.config.secrets import Secret

MAX_OUTPUT_TOKENS = 1_000_000
MAX_PRICE = 1_000_000

_UsdPerMillion = Annotated[float, Field(ge=0, le=MAX_PRICE, allow_inf_nan=False)]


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
    concurrency: int | None = Field(None, ge=1)
    requests_per_minute: float | None = Field(None, gt=0, allow_inf_nan=False)
    timeout: Duration = Field(120.0, gt=0)
    max_output_tokens: int = Field(4096, ge=1, le=MAX_OUTPUT_TOKENS)
    temperature: float | None = Field(None, ge=0, le=2)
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
                raise ValueError('a scripted model needs script = "file.py:function".')
            if self.base_url or self.api_key:
                raise ValueError("a scripted model calls nothing. Remove base_url and api_key.")
        elif self.script is not None:
            raise ValueError('script is only for provider = "scripted". Remove it, or change the provider.')
        elif not self.model:
            raise ValueError(f'say which of {self.provider}\'s models to call, with model = "...".')
        elif self.api_key is None and self.base_url is None:
            variable = f"{self.provider.upper()}_API_KEY"
            raise ValueError(f'add api_key = {{env = "{variable}"}}, or the base_url of your own server.')
        return self
