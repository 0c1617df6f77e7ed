"""Stands in for a model: it reads the dearest line's receipt, and quotes it."""

import json


def reply(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return f"(Scripted) The receipt says: {last['text']}."
    dearest = max(json.loads(last["text"]), key=lambda line: line["cents"])
    return {"calls": [{"tool": "read_receipt", "args": {"receipt": dearest["receipt"]}}]}
