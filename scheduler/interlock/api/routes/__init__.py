"""Every `/v1` route. Each hands its request to one operation of the service."""

from interlock.api.routes import approvals, fleet, orders, plans, reports, runs, tokens

ENDPOINTS = [
    *runs.route,  # the busiest first, since routes are tried in order
    *orders.route,
    *approvals.route,
    *plans.route,
    *reports.route,
    *fleet.route,
    *tokens.route,
]
