"""A model that looks up the policy, and then decides."""


def reply(request):
    if request["messages"][-1]["role"] == "user":
        return {"calls": [{"tool": "search_policy", "args": {"topic": "damaged goods"}}]}
    return {"refund": True, "why": "The order arrived damaged, within 30 days."}
