"""The autotuner, which times schedules for one program and keeps the fastest."""
