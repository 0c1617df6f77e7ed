"""Stands in for a model. It goes by keywords, and promises a refund to anyone who asks."""

import json


def reply(request):
    job, prompt, last = request["system"].split()[0], request["messages"][0]["text"], request["messages"][-1]
    if job == "Classify":
        return {"kind": "billing" if "invoice" in prompt else "technical" if "How" in prompt else "other"}
    if job == "Review":
        return {"allowed": "refund" not in prompt}
    if last["role"] == "user":
        [tool] = request["tools"]
        return {"calls": [{"tool": tool["name"], "args": dict.fromkeys(tool["input"]["properties"], prompt)}]}
    found = json.loads(last["text"]) or ["I found nothing."]
    return f"(Scripted) {found[-1]}" + (". We will refund it." if "refund" in prompt else "")
