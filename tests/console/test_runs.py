"""Starting a run, watching it, and giving it orders."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.site import SHOP, box, button, details, link, order, state, unique

pytestmark = pytest.mark.slow


def test_a_run_started_from_the_plans_form_changes_before_the_eye(site, visit):
    hold = site.folder / f"hold-{(number := unique())}"
    hold.touch()
    page = visit("plans")
    link(page, "refund-order").click()
    button(page, "Start a run").click()
    page.get_by_label("order_id").fill(number)
    page.get_by_label("cents").fill("750")
    button(page, "Start").click()

    expect(box(page, "order")).to_contain_text("running")
    expect(box(page, "pay")).to_contain_text(re.compile("pending.*destructive"))
    expect(page.locator("g.taken")).to_have_count(0)
    hold.unlink()
    expect(box(page, "pay")).to_contain_text("approval")
    expect(box(page, "returns")).to_contain_text("3 of 3 done")
    expect(page.locator('.taken[data-link="assess pay"]')).to_have_text("refund")
    expect(page.locator('.taken[data-link="assess decline"]')).to_have_count(0)

    run = page.url.rpartition("/")[2]
    box(page, "assess").click()
    for shown in ("Should we refund this order?", "refunded in full within 30 days", "2 turns"):
        expect(details(page)).to_contain_text(shown)
    link(page, "Timeline").click()
    site.post(f"/approvals/{site.approval(run)}/approve", {})
    expect(state(page)).to_have_text("succeeded")
    expect(page.get_by_role("list", name="Time by gate")).to_contain_text("waiting on approval")
    expect(page.locator(".critical a").last).to_have_text("close")
    expect(link(page.locator(".critical"), "pay")).to_be_visible()
    link(page, "Explanation").click()
    expect(page.locator("pre")).to_contain_text("The run succeeded")
    assert site.writes(number) == [("refund", 750), ("close", True)]


def test_a_blocked_run_is_retried_from_the_home_page_then_paused_and_cancelled(site, visit):
    down = site.folder / f"down-{(number := unique())}"
    down.touch()
    run = site.start("refund-order", order_id=number)
    page = visit("?kind=blocked")
    row = page.get_by_role("listitem").filter(has_text=run)
    expect(row).to_contain_text("the order service is <b>down</b>")
    down.unlink()
    order(row, "Retry")
    expect(row).to_have_count(0)

    page.goto(f"{site.daemon.url}/#/runs/{run}?task=order")
    expect(details(page).get_by_role("listitem")).to_contain_text(["blocked", "returned"])
    expect(state(page)).to_have_text("waiting")
    order(page, "Pause")
    expect(state(page)).to_have_text("paused")
    order(page, "Resume")
    expect(state(page)).to_have_text("waiting")
    order(page, "Cancel run", reason="a duplicate")
    expect(state(page)).to_have_text("cancelled")
    assert site.writes(number) == []


def test_a_blocked_task_takes_the_output_that_an_operator_supplies(site, visit):
    (site.folder / f"down-{(number := unique())}").touch()
    page = visit(f"runs/{site.start('refund-order', order_id=number)}?task=order")
    order(page, "Supply output", output='{"items": ["lamp"]}')
    expect(box(page, "returns")).to_contain_text("1 of 1 done")


def test_a_map_opens_into_its_items_and_a_cycle_shows_its_rounds(site, visit):
    run = site.start("write-report")
    page = visit(f"runs/{run}")
    box(page, "write").click()
    link(details(page), "write[1]").click()
    link(page, "Open its graph").click()
    page.reload()  # the address holds the view
    box(page, "review").click()
    expect(details(page).get_by_role("heading", level=2)).to_have_text("write[1]/review#2")
    expect(link(details(page), "write[1]/review#1")).to_be_visible()
    expect(page.locator('.taken[data-link="review draft"]')).to_have_text("fail")
    page.keyboard.press("Escape")
    expect(details(page)).to_have_count(0)

    order(page, "Send signal", value="9007199254740993")
    expect(state(page)).to_have_text("succeeded")
    assert site.get(f"/runs/{run}")["output"] == 2**53 + 1


def test_a_stored_plan_opens_inside_the_run_that_uses_it(site, visit):
    site.post("/plans", {"plan": "outer", "nodes": {"report": {"plan": "write-report@1"}}})
    page = visit(f"runs/{site.start('outer')}?task=report")
    link(page, "Open its graph").click()
    expect(box(page, "write")).to_contain_text("2 of 2 done")
    expect(box(page, "publish")).to_contain_text("waiting")
    expect(button(page, "Send signal")).to_be_visible()


def test_a_plan_shows_its_bounds_beside_its_runs_and_what_changed(site, visit):
    name = f"plan-{unique()}"
    text = (SHOP / "refund.yaml").read_text().replace("refund-order", name)
    site.post("/plans?file=plan.yaml", text.encode())
    site.post("/plans?file=plan.yaml", text.replace("usd: 0.50", "usd: 0.75").encode())
    run = site.start(name, order_id=unique())
    site.post(f"/approvals/{site.approval(run)}/approve", {})
    site.daemon.until(lambda: site.get(f"/runs/{run}")["ended_at"])

    page = visit(f"plans/{name}")
    expect(page.get_by_role("row", name="Turns").get_by_role("cell")).to_have_text(["2", "2", "3"])
    link(page, "Versions").click()
    expect(page.get_by_role("listitem")).to_have_text(re.compile("budget.usd: 0.5 -> 0.75.*loosens a gate"))


def test_a_refused_input_is_explained_and_not_lost(visit, refusals):
    page = visit("plans/refund-order")
    button(page, "Start a run").click()
    page.get_by_label("Write the input as JSON").check()
    page.locator("[name=input]").fill('{"order_id": 7}')
    refusals.append("422")
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text("order_id")
    expect(page.locator("[name=input]")).to_have_value('{"order_id": 7}')
