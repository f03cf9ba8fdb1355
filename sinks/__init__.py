"""Everything that leaves the process: notes, traces, reports and logs."""
