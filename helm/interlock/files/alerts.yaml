# Every selector names job="interlock", which the chart replaces with its release's job and namespace.
# Every worker repeats the database's figures, so those take `max`; a worker's own are summed.
groups:
  - name: interlock-safety
    rules:
      - alert: InterlockUnknownOutcome
        expr: max by (namespace) (interlock_unknown_oldest_seconds{job="interlock"}) > 300
        labels: {severity: critical}
        annotations:
          summary: A write's outcome has been unknown for 5 minutes, and its resources stay locked.
          runbook: docs/runbook.md#interlockunknownoutcome
      - alert: InterlockContradiction
        expr: sum by (namespace) (increase(interlock_contradictions_total{job="interlock"}[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: A late result contradicts how an unknown outcome was settled.
          runbook: docs/runbook.md#interlockcontradiction
      - alert: InterlockRunsBlocked
        expr: max by (namespace) (interlock_runs{job="interlock", state="blocked"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Runs are blocked until an operator acts.
          runbook: docs/runbook.md#interlockrunsblocked
      - alert: InterlockApprovalWaiting
        expr: max by (namespace) (interlock_approval_oldest_seconds{job="interlock"}) > 4 * 3600
        labels: {severity: warning}
        annotations:
          summary: An approval has waited for 4 hours.
          runbook: docs/runbook.md#interlockapprovalwaiting
      - alert: InterlockEffectPaused
        expr: max by (namespace, effect) (interlock_effect_paused{job="interlock"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Calls of the class {{ $labels.effect }} have been paused for an hour.
          runbook: docs/runbook.md#interlockeffectpaused

  - name: interlock-runs
    rules:
      - alert: InterlockRunsFailing
        expr: |
          sum by (namespace, plan) (increase(interlock_runs_ended_total{job="interlock", state="failed"}[15m])) >= 5
            > 0.1 * sum by (namespace, plan) (increase(interlock_runs_ended_total{job="interlock"}[15m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of the runs of {{ $labels.plan }} fail.
          runbook: docs/runbook.md#interlockrunsfailing
      - alert: InterlockRetryBudgetExhausted
        expr: sum by (namespace, effect, budget) (rate(interlock_retry_budget_exhausted_total{job="interlock"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Retries of the class {{ $labels.effect }} keep using up the budget "{{ $labels.budget }}".
          runbook: docs/runbook.md#interlockretrybudgetexhausted
      - alert: InterlockTurnsRunAway
        expr: |
          histogram_quantile(0.95, sum by (namespace, plan, le) (rate(interlock_run_turns_bucket{job="interlock"}[1h]))) > 5
            > 4 * histogram_quantile(0.5, sum by (namespace, plan, le) (rate(interlock_run_turns_bucket{job="interlock"}[1h])))
          and sum by (namespace, plan) (increase(interlock_run_turns_count{job="interlock"}[1h])) >= 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The p95 of turns in {{ $labels.plan }} is over four times the median.
          runbook: docs/runbook.md#interlockturnsrunaway
      - alert: InterlockSpendJumped
        expr: |
          sum by (namespace) (increase(interlock_cost_usd_total{job="interlock"}[1h])) > 5
            > 4 * sum by (namespace) (increase(interlock_cost_usd_total{job="interlock"}[1d] offset 1h)) / 24
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The last hour cost over four times the hourly average of the day before.
          runbook: docs/runbook.md#interlockspendjumped

  - name: interlock-fleet
    rules:
      - alert: InterlockDown
        expr: absent(interlock_database_up{job="interlock"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker answers Prometheus.
          runbook: docs/runbook.md#interlockdown
      - alert: InterlockDatabaseUnreachable
        expr: count by (namespace) (interlock_database_up{job="interlock"} == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} of the workers cannot reach Postgres."
          runbook: docs/runbook.md#interlockdatabaseunreachable
      - alert: InterlockCommitsSlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(interlock_commit_seconds_bucket{job="interlock"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The p99 of commits is over half a second.
          runbook: docs/runbook.md#interlockcommitsslow
      - alert: InterlockQueueStalled
        expr: max by (namespace, queue) (interlock_queue_oldest_seconds{job="interlock"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Runs in the queue {{ $labels.queue }} wait over 5 minutes for a worker.
          runbook: docs/runbook.md#interlockqueuestalled
      - alert: InterlockWebhooksBehind
        expr: max by (namespace) (interlock_webhooks_pending{job="interlock"}) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Webhooks are not being delivered.
          runbook: docs/runbook.md#interlockwebhooksbehind
