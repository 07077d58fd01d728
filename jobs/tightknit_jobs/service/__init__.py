"""The service: a durable queue of jobs and schedules behind an HTTP API."""
