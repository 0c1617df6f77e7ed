"""Stands in for two models that know only the sample. Both miss the empty list until a test fails."""


def reply(request):
    finding, body = "(Scripted) // drops the fraction.", "sum(values) / len(values)"
    if "ZeroDivisionError" in request["messages"][0]["text"]:
        finding, body = f"{finding} An empty list divides by zero.", f"{body} if values else 0"
    return {"finding": finding, "path": "mean.py", "content": f"def mean(values):\n    return {body}\n"}


def second_opinion(request):
    return {"agree": True, "notes": ""}
