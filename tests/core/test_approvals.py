from interlock import tool
from interlock.testing import Harness


@tool(effect="destructive", resources=["order/1"])
async def refund() -> None: ...


def test_a_standing_approval_is_recorded_once_with_the_intent_though_the_call_waited_for_a_lock():
    with Harness([refund], config={"standing_approvals": [{"name": "all", "tool": "refund"}]}) as harness:
        run = harness.run({"plan": "pay", "nodes": {"pay": {"tool": "refund"}}})
        kinds = [event["type"] for event in run.events]
    assert kinds.count("approval_decided") == 1
    assert kinds[kinds.index("approval_decided") + 1] == "attempt_started"
