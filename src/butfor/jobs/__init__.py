"""Long jobs, as shards that run in parallel and resume."""
