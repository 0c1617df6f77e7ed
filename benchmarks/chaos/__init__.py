"""Real workers under real faults, and under steady load, judged by a bank's ledger."""
