"""A real model for tests: SmolLM2-135M-Instruct (Hugging Face, Apache-2.0), served by llama.cpp.

Import the `llama` fixture into a test module. The model is too small to decide when to call a tool, so a
relay in front of the server decides: it must call one until the conversation holds a result, and may not
afterwards. llama.cpp holds the call to the tool's schema, and the answer to its own. Replies pass through
unchanged. It is poor at choosing a tool or a value: offer one tool, and fix the arguments that matter.
"""

import json
import os
import re
import subprocess
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import platformdirs
import pytest

from tests.support.programs import need

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 4096
START_SECONDS = 120

# The model's own template ignores tools. Without the examples, it rambles on before a required call.
TEMPLATE = r"""
{%- if tools -%}
{{- '<|im_start|>system\nYou can call these tools:\n' -}}
{%- for tool in tools -%}{{- tool.function | tojson -}}{{- '\n' -}}{%- endfor -%}
{{- '<|im_end|>\n' -}}
{%- endif -%}
{%- for message in messages -%}
{%- if must_call and loop.last -%}
{%- for asked, tool, args in [
    ('Open the file plan.md.', 'open', '{"path": "plan.md"}'),
    ('What time is it?', 'clock', '{}'),
    ('Write a song about the sea.', 'compose', '{"topic": "the sea"}')
] -%}
{{- '<|im_start|>user\n' + asked + '<|im_end|>\n<|im_start|>assistant\n<tool_call>\n' -}}
{{- '{"name": "' + tool + '", "arguments": ' + args + '}\n</tool_call><|im_end|>\n' -}}
{%- endfor -%}
{%- endif -%}
{%- if message.role == 'tool' -%}
{{- '<|im_start|>user\n<tool_response>\n' + message.content + '\n</tool_response>' -}}
{%- else -%}
{{- '<|im_start|>' + message.role + '\n' + (message.content or '') -}}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
{{- call.function.arguments | tojson -}}{{- '}\n</tool_call>' -}}
{%- endfor -%}
{%- endif -%}
{{- '<|im_end|>\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- '<|im_start|>assistant\n' -}}{%- endif -%}
"""
_TENSORS = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{name}_proj": f"attn_{name}" for name in "qkv"},
    **{f"mlp.{name}_proj": f"ffn_{name}" for name in ("gate", "up", "down")},
}
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Llama:
    server_url: str
    relay_url: str

    def settings(self, **more: Any) -> dict[str, Any]:
        """The `[models.<name>]` table that points here."""
        url = self.relay_url + "/v1"
        table = {"provider": "openai", "model": "smollm2", "base_url": url, "temperature": 0}
        return table | {"native_output": True, "max_output_tokens": 128, **more}

    def tokens(self) -> tuple[int, int]:
        """The tokens read and written since the server started, from its own metrics."""
        with _direct.open(self.server_url + "/metrics") as response:
            counts = dict(re.findall(r"^llamacpp:(\w+) (\S+)$", response.read().decode(), re.MULTILINE))
        return int(float(counts["prompt_tokens_total"])), int(float(counts["tokens_predicted_total"]))


@pytest.fixture(scope="module")
def llama(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Llama]:
    program, folder = need("llama-server"), tmp_path_factory.mktemp("llama")
    with _server(program, _model_file(), folder) as server_url, _relay(server_url) as relay_url:
        yield Llama(server_url, relay_url)


@contextmanager
def _server(program: Path, model: Path, folder: Path) -> Iterator[str]:
    template, log = folder / "template.jinja", folder / "server.log"
    template.write_text(TEMPLATE)
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", "0", "--offline", "--metrics"]
    command += ["--jinja", "--chat-template-file", template, "--ctx-size", str(CONTEXT_TOKENS)]
    # Its metrics leave out cached tokens; and a second thread only spins on a busy machine.
    command += ["--no-cache-prompt", "--parallel", "1", "--threads", "1"]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (found := re.search(r"listening on (http://\S+)", log.read_text(errors="replace"))):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
                time.sleep(0.05)
            yield found[1]
        finally:
            server.kill()


@contextmanager
def _relay(server_url: str) -> Iterator[str]:
    class Relay(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if body.get("tools"):
                answered = any(message["role"] == "tool" for message in body["messages"])
                body |= {"tool_choice": "none" if answered else "required", "parallel_tool_calls": False}
                body["chat_template_kwargs"] = {"must_call": not answered}
                if not answered:
                    body.pop("response_format", None)
            headers = {"Content-Type": "application/json"}
            request = urllib.request.Request(server_url + self.path, json.dumps(body).encode(), headers)
            try:
                response = _direct.open(request)
            except urllib.error.HTTPError as error:
                response = error
            with response:
                self.send_response(response.status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(response.read())

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_port}"
        finally:
            relay.shutdown()


def _model_file() -> Path:
    path = platformdirs.user_cache_path("interlock-tests", ensure_exists=True) / "smollm2-135m-q8.gguf"
    if not path.exists():
        from huggingface_hub import snapshot_download

        files = ["config.json", "tokenizer.json", "model.safetensors"]
        try:
            source = Path(snapshot_download(REPOSITORY, allow_patterns=files))
        except Exception as error:
            pytest.skip(f"{REPOSITORY} can't be downloaded: {error}")
        partial = path.with_suffix(f".{os.getpid()}")  # another test process may be converting too
        _convert(source, partial)
        partial.replace(path)
    return path


def _convert(source: Path, target: Path) -> None:
    import gguf

    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if one in special else "NORMAL"] for one in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)

    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in _tensors(source / "model.safetensors"):
        if ".attn_q." in name or ".attn_k." in name:  # llama.cpp interleaves the halves of each rotary head
            weights = (
                weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
            )
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """Each bfloat16 tensor as float32, under llama.cpp's name for it."""
    import numpy

    data = numpy.memmap(path, mode="r")
    start = 8 + int.from_bytes(bytes(data[:8]), "little")
    header = json.loads(bytes(data[8:start]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        assert entry["dtype"] == "BF16"
        first, last = entry["data_offsets"]
        halves = numpy.asarray(data[start + first : start + last]).view("<u2").astype("<u4")
        for theirs, ours in _TENSORS.items():
            name = name.replace(theirs, ours)
        yield name, (halves << 16).view("<f4").reshape(entry["shape"])
