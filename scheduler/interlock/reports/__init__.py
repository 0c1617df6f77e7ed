"""What can be told from histories alone. Each reply is JSON, and its `lines` say the same in plain text.

export.read_export(lines) -> histories      export.Exporter(plan)
explain.explain(history, task)              replay.state_at(history, seq)
audit.audit(histories)                      divergence.diverge(history, plan)
stats.stats(histories, by)
"""
