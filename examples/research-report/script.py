"""Stands in for a model. Whatever the topic, it asks about retries, and its first draft cites nothing."""

import json
import re


def reply(request):
    job, prompt, last = request["system"].split()[0], request["messages"][0]["text"], request["messages"][-1]
    if job == "Split":
        return {"questions": [f"Can I retry a {kind}?" for kind in ("read", "write", "payment")]}
    if job == "Answer":
        if last["role"] == "user":
            return {"calls": [{"tool": "search_notes", "args": {"word": prompt.split()[-1].rstrip("?")}}]}
        return json.loads(last["text"])[0]
    if job == "Write":
        text = "(Scripted) " + " ".join(json.loads(prompt.splitlines()[0]))
        return text if "The editor asks" in prompt else re.sub(r" \[\d+\]", "", text)
    return (
        {"verdict": "pass", "notes": ""}
        if "[" in prompt
        else {"verdict": "revise", "notes": "Cite the notes."}
    )
