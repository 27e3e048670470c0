"""The release, which schedules and the cache record."""

VERSION = "0.2.0"
