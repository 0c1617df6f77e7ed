"""Local servers that speak the wire formats of OpenAI, Anthropic and Google, and refuse what they refuse."""

import json
import re
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web
from aiohttp.test_utils import TestServer

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@dataclass
class Says:
    """A reply. `input` includes the `cached` tokens; None leaves the usage out."""

    text: str = ""
    calls: list[tuple[str, str, Any]] = field(default_factory=list)  # id, name, arguments
    stop: str = "end"  # or "length", "refusal"
    input: int | None = 100
    output: int = 20
    cached: int = 0
    signature: str | None = None  # base64


@dataclass
class Heard:
    """A request, whatever its format."""

    key: str | None
    system: str
    tools: list[str]
    calls: list[tuple[str, str]]  # id, name
    results: list[tuple[str, str]]  # id, text
    max_tokens: int
    schema: Any
    body: Any


class Provider:
    """Gives the queued answers in turn. `heard` is the ledger of requests."""

    name: str
    model: str
    path: str
    prefix = ""

    def __init__(self) -> None:
        self.url = ""
        self.heard: list[Heard] = []
        self._answers: deque[Says | Handler] = deque()

    def settings(self, **more: Any) -> dict[str, Any]:
        """The `[models.<name>]` table that points here."""
        return {"provider": self.name, "model": self.model, "base_url": self.url + self.prefix, **more}

    def says(self, text: str = "", **more: Any) -> None:
        self._answers.append(Says(text, **more))

    def does(self, handler: Handler) -> None:
        self._answers.append(handler)

    def sends(self, status: int, body: Any, headers: dict[str, str] | None = None) -> None:
        async def send(_: web.Request) -> web.Response:
            text = body if isinstance(body, str) else json.dumps(body)
            return web.Response(status=status, text=text, headers=headers, content_type="application/json")

        self.does(send)

    def fails(self, fault: str, headers: dict[str, str] | None = None) -> None:
        self.sends(*self.faults()[fault], headers)

    def hangs_up(self) -> None:
        async def hang_up(request: web.Request) -> web.Response:
            request.transport.abort()
            return web.Response()

        self.does(hang_up)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        heard = self.read(request, await request.json())
        self.heard.append(heard)
        if complaint := _complaint(heard):
            return web.json_response(self.error(400, complaint), status=400)
        answer = self._answers.popleft()
        return web.json_response(self.write(answer)) if isinstance(answer, Says) else await answer(request)


def _complaint(heard: Heard) -> str | None:
    ids = [call_id for call_id, _ in heard.calls]
    if not all(NAME.fullmatch(name) for name in [*heard.tools, *(name for _, name in heard.calls)]):
        return "a tool's name does not match the pattern"
    if len(set(heard.tools)) < len(heard.tools):
        return "tool names must be unique"
    if len(set(ids)) < len(ids) or not all(re.fullmatch(r"[A-Za-z0-9_-]{1,40}", one) for one in ids):
        return "call ids must be unique, and match the pattern"
    if sorted(ids) != sorted(call_id for call_id, _ in heard.results):
        return "each call needs exactly one result"
    turns = heard.body.get("messages") or heard.body["contents"]
    if not all(
        turn.get("content") or turn.get("parts") or turn.get("tool_calls") or turn["role"] == "tool"
        for turn in turns
    ):
        return "messages must have content"
    return None


class OpenAI(Provider):
    name, model, path, prefix = "openai", "gpt-4o", "/v1/chat/completions", "/v1"

    def read(self, request: web.Request, body: Any) -> Heard:
        messages = body["messages"]
        return Heard(
            key=request.headers.get("authorization", "").removeprefix("Bearer "),
            system="".join(m["content"] for m in messages if m["role"] in ("system", "developer")),
            tools=[tool["function"]["name"] for tool in body.get("tools", [])],
            calls=[(c["id"], c["function"]["name"]) for m in messages for c in m.get("tool_calls", [])],
            results=[(m["tool_call_id"], m["content"]) for m in messages if m["role"] == "tool"],
            max_tokens=body.get("max_tokens") or body["max_completion_tokens"],
            schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
            body=body,
        )

    def write(self, says: Says) -> Any:
        message: Any = {"role": "assistant", "content": says.text or None, "refusal": None}
        if says.stop == "refusal":
            message |= {"content": None, "refusal": says.text}
        if says.calls:
            message["tool_calls"] = [
                {
                    "id": call_id,
                    "type": "function",
                    "function": {
                        "name": name,
                        "arguments": args if isinstance(args, str) else json.dumps(args),
                    },
                }
                for call_id, name, args in says.calls
            ]
        reason = "length" if says.stop == "length" else "tool_calls" if says.calls else "stop"
        reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": self.model}
        reply["choices"] = [{"index": 0, "message": message, "finish_reason": reason}]
        if says.input is not None:
            reply["usage"] = {
                "prompt_tokens": says.input,
                "completion_tokens": says.output,
                "total_tokens": says.input + says.output,
                "prompt_tokens_details": {"cached_tokens": says.cached},
            }
        return reply

    def error(self, status: int, message: str, code: str | None = None) -> Any:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def faults(self) -> dict[str, tuple[int, Any]]:
        table = {
            "rate": (429, "Rate limit reached for requests", "rate_limit_exceeded"),
            "overload": (503, "The engine is currently overloaded", None),
            "overflow": (
                400,
                "This model's maximum context length is 128000 tokens.",
                "context_length_exceeded",
            ),
            "key": (401, "Incorrect API key provided", "invalid_api_key"),
            "model": (404, "The model `gpt-4o` does not exist", "model_not_found"),
            "credit": (429, "You exceeded your current quota", "insufficient_quota"),
        }
        return {fault: (row[0], self.error(*row)) for fault, row in table.items()}


class Anthropic(Provider):
    name, model, path = "anthropic", "claude-sonnet-4-6", "/v1/messages"

    def read(self, request: web.Request, body: Any) -> Heard:
        blocks = [block for message in body["messages"] for block in message["content"]]
        return Heard(
            key=request.headers.get("x-api-key") or request.headers["authorization"].removeprefix("Bearer "),
            system=_text(body.get("system", "")),
            tools=[tool["name"] for tool in body.get("tools", [])],
            calls=[(b["id"], b["name"]) for b in blocks if b["type"] == "tool_use"],
            results=[(b["tool_use_id"], _text(b["content"])) for b in blocks if b["type"] == "tool_result"],
            max_tokens=body["max_tokens"],
            schema=body.get("output_config", {}).get("format", {}).get("schema"),
            body=body,
        )

    def write(self, says: Says) -> Any:
        blocks: Any = [{"type": "thinking", "thinking": "Hm.", "signature": says.signature}] * bool(
            says.signature
        )
        blocks += [{"type": "text", "text": says.text}] * bool(says.text)
        blocks += [
            {"type": "tool_use", "id": id_, "name": name, "input": args} for id_, name, args in says.calls
        ]
        usual = "tool_use" if says.calls else "end_turn"
        reply: Any = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model}
        reply["content"] = blocks
        reply["stop_reason"] = {"length": "max_tokens", "refusal": "refusal"}.get(says.stop, usual)
        if says.input is not None:
            reply["usage"] = {
                "input_tokens": says.input - says.cached,  # Anthropic counts cached tokens apart
                "cache_read_input_tokens": says.cached,
                "cache_creation_input_tokens": 0,
                "output_tokens": says.output,
            }
        return reply

    def error(self, status: int, message: str, kind: str | None = None) -> Any:
        kind = kind or ("api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def faults(self) -> dict[str, tuple[int, Any]]:
        table = {
            "rate": (429, "Number of requests has exceeded your rate limit", "rate_limit_error"),
            "overload": (529, "Overloaded", "overloaded_error"),
            "overflow": (400, "prompt is too long: 200251 tokens > 200000 maximum", None),
            "key": (401, "invalid x-api-key", "authentication_error"),
            "model": (404, f"model: {self.model}", "not_found_error"),
            "credit": (400, "Your credit balance is too low to access the Anthropic API.", None),
        }
        return {fault: (row[0], self.error(*row)) for fault, row in table.items()}


class Google(Provider):
    name, model, path = "google", "gemini-3.5-flash", "/v1beta/models/{model}:generateContent"

    def read(self, request: web.Request, body: Any) -> Heard:
        parts = [part for content in body["contents"] for part in content["parts"]]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        return Heard(
            key=request.headers.get("x-goog-api-key"),
            system=_text(body.get("systemInstruction", {}).get("parts", "")),
            tools=[one["name"] for tool in body.get("tools", []) for one in tool["functionDeclarations"]],
            calls=[(call["id"], call["name"]) for part in parts if (call := part.get("functionCall"))],
            results=[(result["id"], "".join(result["response"].values())) for result in results],
            max_tokens=body["generationConfig"]["maxOutputTokens"],
            schema=body["generationConfig"].get("responseJsonSchema"),
            body=body,
        )

    def write(self, says: Says) -> Any:
        parts: Any = [{"text": says.text}] * bool(says.text)
        parts += [{"functionCall": {"id": id_, "name": name, "args": args}} for id_, name, args in says.calls]
        if says.signature:
            parts[-1]["thoughtSignature"] = says.signature
        reason = {"length": "MAX_TOKENS", "refusal": "SAFETY"}.get(says.stop, "STOP")
        reply: Any = {"modelVersion": self.model, "responseId": "1"}
        reply["candidates"] = [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]
        if says.input is not None:
            reply["usageMetadata"] = {
                "promptTokenCount": says.input,
                "cachedContentTokenCount": says.cached,
                "candidatesTokenCount": says.output - says.output // 2,  # Google counts thoughts apart
                "thoughtsTokenCount": says.output // 2,
                "totalTokenCount": says.input + says.output,
            }
        return reply

    def error(self, status: int, message: str, kind: str | None = None, *details: Any) -> Any:
        kind = kind or ("INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": kind, "details": details}}

    def faults(self) -> dict[str, tuple[int, Any]]:
        bad_key = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
        table = {
            "rate": (429, "Resource has been exhausted (e.g. check quota).", "RESOURCE_EXHAUSTED"),
            "overload": (503, "The model is overloaded. Please try again later.", "UNAVAILABLE"),
            "overflow": (
                400,
                "The input token count (1091639) exceeds the maximum number of tokens allowed.",
            ),
            "key": (400, "API key not valid. Please pass a valid API key.", None, bad_key),
            "model": (404, f"models/{self.model} is not found for API version v1beta", "NOT_FOUND"),
            "credit": (400, "Please enable billing on your project.", "FAILED_PRECONDITION"),
        }
        return {fault: (row[0], self.error(*row)) for fault, row in table.items()}


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


@asynccontextmanager
async def serving(provider: Provider) -> AsyncIterator[Provider]:
    app = web.Application()
    app.router.add_post(provider.path, provider.handle)
    async with TestServer(app, host="127.0.0.1") as server:
        provider.url = f"http://127.0.0.1:{server.port}"
        yield provider
