"""Runs the compiler: its process, the caches of bundles and schedules, and the tuner."""
