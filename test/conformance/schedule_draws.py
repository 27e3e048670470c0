"""Draws schedules from the tuner's space."""

import random

import numpy as np

from ringsmith._driver.schedule_files import FORMAT_VERSION, Schedule
from ringsmith._driver.tuning.space import PER_PASS, Description, Space, kernel_keys, kernels_of

_WARP = 32


def random_schedule(description: Description, generator: random.Random) -> Schedule:
    """Draw a schedule for the program and device of a description. Most draws are legal."""
    while True:
        schedule = _draw(description, generator)
        # A limb must fill a warp of each block of a cluster.
        cluster = np.asarray(schedule.get("cluster", 1))
        words = 1 << np.asarray(schedule.get("register_bits", 4))
        if np.all((cluster == 1) | (cluster * _WARP * words <= description["n"])):
            return schedule


def random_kernel_choices(description: Description, generator: random.Random) -> Schedule:
    """Draw two entries for each kernel of a description."""
    space, kernels = Space(description), []
    for name, launch in kernels_of(description).items():
        keys = [key for key in kernel_keys(launch) if key != "cluster" and space.values(key)]
        drawn = generator.sample(keys, min(len(keys), 2))
        kernels.append({"name": name} | {key: generator.choice(space.values(key)) for key in drawn})
    return {"version": FORMAT_VERSION, "kernels": kernels}


def _draw(description: Description, generator: random.Random) -> Schedule:
    space = Space(description)
    splits = space.splits()
    count = generator.choice(sorted({len(split) for split in splits}))
    passes = generator.choice([split for split in splits if len(split) == count])
    schedule: Schedule = {"version": FORMAT_VERSION, "passes": passes}
    lengths = {**dict.fromkeys(PER_PASS, count), "mix": space.mixes}
    for key in (*lengths, "cuts", "twiddles", "hadamard", "fused_mix_terms"):
        if (values := space.values(key)) and generator.random() < 0.4:
            if key in lengths and generator.random() < 0.7:
                schedule[key] = generator.choices(values, k=lengths[key])
            else:
                schedule[key] = generator.choice(values)
    if (arithmetic := space.arithmetic()) and generator.random() < 0.4:
        schedule["arithmetic"] = generator.choice(arithmetic)
    return schedule
