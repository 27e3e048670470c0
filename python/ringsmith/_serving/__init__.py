"""Answers requests with a kernel: one at a time, as a stream, or on a cluster."""
