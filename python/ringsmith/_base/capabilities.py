"""What the compiler reports of itself: its limits, targets, devices, words and schedule keys.

The build writes the report beside the compiler, so reading it starts no process.
"""

import json
from typing import Any

from ringsmith._base import tools

_REPORT = json.loads(tools.native("ringsmith-capabilities.json").read_bytes())

LIMITS: dict[str, int] = _REPORT["limits"]
GPU_ARCHITECTURES: list[int] = _REPORT["gpu_architectures"]
DEVICES: list[dict[str, Any]] = _REPORT["devices"]
WORDS: dict[str, dict[str, int]] = _REPORT["words"]  # the widest prime of each reduction
SCHEDULE_VERSION: int = _REPORT["schedule_version"]
SCHEDULE_KEYS: dict[str, dict[str, Any]] = _REPORT["schedule"]
