"""One cycle: loading, planning, running, digesting and publishing it."""
