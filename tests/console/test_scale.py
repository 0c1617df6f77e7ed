"""A large graph and a long list stay usable, because the page holds a bounded part of each."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.console.site import box, button, details, link, open_site, state
from tests.support.planned import dag, dag_plan

pytestmark = pytest.mark.slow
MAX_ELEMENTS = 2000
SEED = """
INSERT INTO interlock.runs (id, key, created_at, updated_at, ended_at, state,
    plan, digest, version, last_seq, priority, queued, queue, started_by, needs)
SELECT 'run' || lpad(n::text, 6, '0'), 'ticket-' || n, at, at + 1, at + 1,
    CASE WHEN n = 7 THEN 'failed' ELSE 'succeeded' END, name, digest, 1, 1, 0, false, 'default', 'admin', '{}'
FROM interlock.plans, generate_series(1, 100000) n, LATERAL (SELECT created_at - 200000 + n AS at) began
WHERE name = 'ship-order';
INSERT INTO interlock.keys (key, run, fingerprint) SELECT key, id, '' FROM interlock.runs;
ANALYZE interlock.runs, interlock.keys"""


def elements(page):
    return page.evaluate("document.querySelectorAll('*').length")


def test_the_montage_graph_folds_into_its_stages_and_each_task_can_be_reached(site, visit):
    site.post("/plans", dag_plan(dag("montage"), "step", 1))
    page = visit(f"runs/{site.post('/runs', {'plan': 'dag'})['id']}")
    expect(page.get_by_text("2,122 nodes")).to_be_visible()
    expect(state(page)).to_have_text("succeeded")
    expect(box(page, "mDiffFit")).to_contain_text("1,890 of 1,890 done")
    box(page, "mDiffFit").click()
    details(page).get_by_role("listitem").get_by_role("link").first.click()
    expect(details(page)).to_contain_text("Attempts")
    assert elements(page) < MAX_ELEMENTS

    link(page, "Timeline").click()
    expect(page.locator(".lane")).to_have_count(100)
    assert elements(page) < MAX_ELEMENTS
    page.get_by_label("Only the critical path").click()
    expect(page.locator(".tracks a").last).to_contain_text("mViewer")


def test_a_long_chain_of_unlike_names_folds_into_stages(site, visit):
    names = [f"{a}{b}x" for a in "abcdefghijklmnop" for b in "abcdefghijklmnop"]
    flow = "\n".join(f"{before} -> {after}" for before, after in pairwise(names))
    site.post("/plans", {"plan": "chain", "nodes": {name: {"value": 1} for name in names}, "flow": flow})
    page = visit("plans/chain")
    expect(page.locator(".box")).to_have_count(16)
    box(page, "bax … bpx").click()
    expect(details(page).get_by_role("listitem")).to_have_text(names[16:32])


def test_a_hundred_thousand_runs_are_paged_filtered_and_searched(
    tmp_path, database_url, shared_postgres, visit
):
    with open_site(tmp_path, database_url) as site:
        shared_postgres.execute(SEED, database_url.rpartition("/")[2])
        page = visit("runs", at=site)
        ids = page.locator("tbody a")
        expect(ids.first).to_have_text("run100000")
        link(page, "Older").click()
        expect(ids.first).to_have_text("run099950")
        assert elements(page) < MAX_ELEMENTS

        page.get_by_label("State").select_option("failed")
        expect(ids).to_have_text(["run000007"])
        page.get_by_label("Start of an id or key").fill("ticket-31415")
        button(page, "Filter").click()
        expect(page.get_by_text("No run matches")).to_be_visible()
        page.get_by_label("State").select_option("")
        expect(ids).to_have_text(["run031415"])
        page.go_back()
        expect(page.get_by_label("State")).to_have_value("failed")
        page.close()
