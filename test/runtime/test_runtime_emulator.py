"""The emulator's checks, on scripted accesses. Each fault has a legal twin."""

import itertools
import random
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pytest
import runtime_support as support
from runtime_support import Kernel, Launch, Operand, Plan, Status, fails, open_execution, zeros

READ, WRITE, WARP_BARRIER, BLOCK_BARRIER, CLUSTER_BARRIER, FAIL, WAIT = range(7)
INPUT, OUTPUT, WORKSPACE, TABLES, SHARED = range(5)
THREADS = 96
# A block of a cluster ends in part of a warp, so the warps of later blocks start at odd places.
CLUSTER_BLOCKS, CLUSTER_BLOCK_THREADS = 4, 40
BYTES = 64  # of each buffer but the output, which has 16


@dataclass(frozen=True)
class Step:
    action: int
    buffer: int = 0
    offset: int = 0
    size: int = 8
    thread: int = 0
    block: int = 0

    def word(self) -> int:
        fields = self.action | self.buffer << 4 | self.size << 8 | self.thread << 16
        return int.from_bytes(struct.pack("<Ii", fields | self.block << 29, self.offset), "little")


def read(buffer: int, offset: int = 0, **rest: int) -> Step:
    return Step(READ, buffer, offset, **rest)


def write(buffer: int, offset: int = 0, **rest: int) -> Step:
    return Step(WRITE, buffer, offset, **rest)


WARP, BLOCK, CLUSTER = Step(WARP_BARRIER), Step(BLOCK_BARRIER), Step(CLUSTER_BARRIER)


def script(*steps: Step, after: Sequence[int] = (), is_setup: bool = False) -> Launch:
    buffers = [(support.OPERAND, 0, 0), (support.OPERAND, 1, 0), (support.WORKSPACE, 0, 0)]
    if is_setup:
        buffers = [(support.NUMBER, 0, 0)] * 3
    numbers = [(support.NUMBER, 0, word) for word in (len(steps), *map(Step.word, steps))]
    return Launch(0, [*buffers, (support.TABLES, 0, 0), *numbers], (3, 1, 1), after)


def clustered(*steps: Step, after: Sequence[int] = ()) -> Launch:
    """Two clusters. A step's block is the first of its cluster."""
    return replace(script(*steps, after=after), kernel=1, grid=(2 * CLUSTER_BLOCKS, 1, 1))


def emulate(*launches: Launch, fills_output: bool = True, constants: bytes = b"") -> list[int]:
    """Make two calls, so that state left over from the first would show."""
    filler = [script(write(OUTPUT, size=16))] if fills_output else []
    plan = Plan(
        code=support.host_code(),
        operands=[Operand((1, BYTES // 8)), Operand((1, 2), is_output=1)],
        kernels=[
            Kernel("script", THREADS, shared_bytes=BYTES, scratch_bytes=2 * BYTES),
            Kernel("script", CLUSTER_BLOCK_THREADS, BYTES, 8 * BYTES, cluster=CLUSTER_BLOCKS),
            Kernel("script", 1024, cluster=8),
            Kernel("script", THREADS, flags=support.WAITS),
        ],
        launches=[*launches, *filler],
        backend=support.EMULATOR,
        setup_count=sum(launch.arguments[0][0] == support.NUMBER for launch in launches),
        table_bytes=BYTES,
        workspace_bytes=BYTES,
        constants=constants,
    )
    output = zeros(2)
    with open_execution(plan) as execution:
        for _ in range(2):
            execution.run(zeros(BYTES // 8), output)
    return list(output)


def passes(*launches: Launch, fills_output: bool = True) -> None:
    assert emulate(*launches, fills_output=fills_output) == [0x0101010101010101] * 2


def faults(pattern: str, *launches: Launch, fills_output: bool = True) -> None:
    with fails(Status.KERNEL_FAULT, pattern):
        emulate(*launches, fills_output=fills_output)


@pytest.mark.parametrize(
    ("wrong", "right", "pattern"),
    [
        (read(INPUT, 64), read(INPUT, 56), "out of range"),
        (read(INPUT, 2**30), read(INPUT), "out of range"),
        (write(WORKSPACE, -8), write(WORKSPACE), "out of range.*offset -8 of the workspace"),
        (write(SHARED, 64), write(SHARED, 56), "out of range.*shared memory, which has 64 bytes"),
        (read(INPUT, 4), read(INPUT, 4, size=4), "misaligned.*offset 4 of input 0"),
        (write(SHARED, 8, size=16), write(SHARED, 16, size=16), "misaligned"),
        (write(INPUT), read(INPUT), "write to read-only memory.*input 0"),
        (write(TABLES), write(WORKSPACE), "write to read-only memory.*the tables"),
        (read(INPUT, thread=96), read(INPUT, thread=95), "no such thread"),
        (read(INPUT, size=2), read(INPUT, size=4), "no such width"),
        (Step(FAIL), BLOCK, "kernel script.*a value exceeded its bound"),
    ],
)
def test_a_single_step(wrong: Step, right: Step, pattern: str) -> None:
    faults(pattern, script(wrong))
    passes(script(right))


def test_the_first_fault_is_reported_in_full() -> None:
    faults(
        r"^kernel script \(launch 1\), block \(2, 0, 0\): misaligned access: "
        "thread 37 reads 16 bytes at offset 24 of input 0$",
        script(),
        script(read(INPUT, 24, size=16, thread=37, block=2), write(INPUT, block=2)),
    )


@pytest.mark.parametrize("buffer", [SHARED, WORKSPACE, OUTPUT])
def test_reading_what_is_partly_unwritten(buffer: int) -> None:
    rest = write(OUTPUT, size=16)
    faults("unwritten", script(write(buffer, size=4), read(buffer), rest), fills_output=False)
    passes(script(write(buffer), read(buffer), rest), fills_output=False)


def test_shared_memory_belongs_to_one_block() -> None:
    faults(r"block \(1, 0, 0\).*unwritten", script(write(SHARED), read(SHARED, block=1)))
    passes(script(write(SHARED), write(SHARED, block=1), read(SHARED, block=1)))


def test_tables_are_written_by_the_set_up_launches_in_order() -> None:
    first = script(write(TABLES, 16), is_setup=True)
    second = script(read(TABLES, 16, block=1), write(TABLES, 24), is_setup=True)
    faults("unwritten.*offset 16 of the tables", first, script(read(TABLES, 16, size=16)))
    faults("unwritten", second)
    faults("race", script(write(TABLES), write(TABLES, block=1), is_setup=True))
    passes(first, second, script(read(TABLES, 16, size=16)))


@pytest.mark.parametrize("is_setup", [False, True])
def test_constants_count_as_written(is_setup: bool) -> None:
    inside = script(read(TABLES, 0, size=16), read(TABLES, 16, size=4, block=1), is_setup=is_setup)
    assert emulate(inside, constants=bytes(22)) == emulate()
    with fails(Status.KERNEL_FAULT, "unwritten.*offset 20 of the tables"):
        emulate(script(read(TABLES, 20, size=4), is_setup=is_setup), constants=bytes(22))


def test_outputs_must_be_wholly_written() -> None:
    start = [write(OUTPUT), write(OUTPUT, 8, size=4)]
    faults("output 0 is not wholly written.*offset 12", script(*start), fills_output=False)
    passes(script(*start, write(OUTPUT, 12, size=4)), fills_output=False)


@pytest.mark.parametrize("buffer", [SHARED, WORKSPACE])
@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (WRITE, READ, "read-after-write"),
        (READ, WRITE, "write-after-read"),
        (WRITE, WRITE, "write-after-write"),
    ],
)
def test_barriers_order_threads(buffer: int, first: int, second: int, name: str) -> None:
    def pair(thread: int, *between: Step) -> Launch:
        earlier, later = Step(first, buffer, thread=33), Step(second, buffer, thread=thread)
        return script(write(buffer), BLOCK, earlier, *between, later)

    faults(f"{name} race: thread 63 .* thread 33 ", pair(63))
    faults(f"{name} race: thread 64 .* thread 33 ", pair(64, WARP))
    passes(pair(33))
    passes(pair(63, WARP))
    passes(pair(64, BLOCK))


def test_what_a_thread_may_touch_before_it_waits() -> None:
    def third(*steps: Step, after: Sequence[int] = (1,)) -> list[Launch]:
        writers = [script(write(WORKSPACE, 0)), script(write(WORKSPACE, 8), after=[0])]
        return [*writers, replace(script(*steps, after=after), kernel=3)]

    passes(
        *third(read(INPUT), read(WORKSPACE, 0), Step(WAIT), read(WORKSPACE, 8), write(WORKSPACE))
    )
    for plan in (
        third(read(WORKSPACE, 8)),
        third(write(WORKSPACE, 16)),
        third(Step(WAIT, thread=1), read(WORKSPACE, 8)),
        third(Step(WAIT), read(WORKSPACE, 8, block=1)),
        third(read(WORKSPACE, 0), after=[0, 1]),
        third(read(INPUT), after=[]),
    ):
        faults("access before the wait", *plan)


def test_a_read_that_comes_before_its_write_is_called_a_race() -> None:
    faults("race: thread 1 writes.*thread 0 read", script(read(SHARED), write(SHARED, thread=1)))


def test_a_write_races_with_any_of_several_readers() -> None:
    start = [write(SHARED), BLOCK, read(SHARED, thread=1), read(SHARED, thread=2)]
    faults("race: thread 2 .* thread 1 read", script(*start, write(SHARED, thread=2)))
    passes(script(*start, WARP, write(SHARED, thread=2)))


def test_blocks_are_never_ordered() -> None:
    start = [write(WORKSPACE), BLOCK, Step(BLOCK_BARRIER, block=2)]
    faults(r"race.*thread 0 of block \(0, 0, 0\) wrote", script(*start, read(WORKSPACE, block=2)))
    passes(script(*start, write(WORKSPACE, 8, block=2)))


def test_the_extent_of_a_cluster() -> None:
    faults("no such thread", clustered(read(INPUT, thread=160)))
    faults("out of range.*which has 256 bytes", clustered(write(SHARED, 256, thread=159)))
    passes(clustered(write(SHARED, 248, thread=159), write(INPUT, block=1)))


@pytest.mark.parametrize("buffer", [SHARED, WORKSPACE])
def test_barriers_in_a_cluster(buffer: int) -> None:
    def pair(thread: int, between: Step) -> Launch:
        earlier, later = write(buffer, thread=40), read(buffer, thread=thread)
        return clustered(CLUSTER, earlier, between, later, CLUSTER)

    faults("race: thread 72 .* thread 40 wrote", pair(72, WARP))
    faults("race: thread 39 .* thread 40 wrote", pair(39, BLOCK))
    faults("race: thread 80 .* thread 40 wrote", pair(80, BLOCK))
    passes(pair(71, WARP))
    passes(pair(79, BLOCK))
    passes(pair(80, CLUSTER))


def test_the_largest_cluster_keeps_its_readers_apart() -> None:
    def program(barrier: Step) -> Launch:
        reads = [read(WORKSPACE, thread=8191), read(WORKSPACE, thread=1023)]
        steps = [write(WORKSPACE), CLUSTER, *reads, barrier, write(WORKSPACE)]
        return replace(script(*steps), kernel=2, grid=(8, 1, 1))

    faults("race: thread 0 .* thread 8191 read", program(BLOCK))
    passes(program(CLUSTER))


def test_another_blocks_memory_exists_only_between_cluster_barriers() -> None:
    own, other = write(SHARED, 64, thread=40), write(SHARED, 56, thread=40)
    faults("may not have started: thread 40 writes.*offset 56", clustered(BLOCK, other, CLUSTER))
    faults("may have exited: thread 40 writes.*offset 56", clustered(CLUSTER, other, BLOCK))
    faults(r"\(4, 0, 0\).*not have started", clustered(CLUSTER, replace(other, block=4)))
    passes(clustered(own, CLUSTER, other, CLUSTER, own))


def test_clusters_are_never_ordered() -> None:
    start = [write(WORKSPACE, thread=41), CLUSTER, replace(CLUSTER, block=4)]
    pattern = r"race.*thread 41 of the cluster at block \(0, 0, 0\) wrote"
    faults(pattern, clustered(*start, read(WORKSPACE, block=4)))
    faults("unwritten", clustered(write(SHARED), read(SHARED, block=4)))
    passes(clustered(*start, read(WORKSPACE)))


def test_launches_are_ordered_by_their_dependencies() -> None:
    writer = script(write(WORKSPACE))
    faults(r"race.*\(launch 0\) wrote", writer, script(), script(read(WORKSPACE), after=[1]))
    passes(writer, script(after=[0]), script(read(WORKSPACE), after=[1]))


def test_reusing_memory_needs_every_reader_to_be_done() -> None:
    start = [script(write(WORKSPACE)), *[script(read(WORKSPACE), after=[0])] * 3]
    for forgotten in (1, 2, 3):
        others = [launch for launch in (1, 2, 3) if launch != forgotten]
        pattern = rf"race.*\(launch {forgotten}\) read"
        faults(pattern, *start, script(write(WORKSPACE), after=others))
    passes(*start, script(write(WORKSPACE), after=[1, 2, 3]))


def has_race(launches: list[list[Step]], ancestors: list[set[int]], threads: int) -> bool:
    """The definition, on every pair of accesses to one word."""
    events = [(launch, step) for launch, steps in enumerate(launches) for step in steps]
    for (i, (launch_a, a)), (j, (launch_b, b)) in itertools.combinations(enumerate(events), 2):
        if sorted((a.action, b.action)) not in ([READ, WRITE], [WRITE, WRITE]):
            continue
        between = {step.action for _, step in events[i:j]}
        if launch_a != launch_b:
            is_ordered = launch_a in ancestors[launch_b]
        else:
            block_a, thread_a = divmod(a.thread, threads)
            block_b, thread_b = divmod(b.thread, threads)
            in_one_warp = (block_a, thread_a // 32) == (block_b, thread_b // 32)
            is_ordered = a.block == b.block and (
                a.thread == b.thread
                or CLUSTER_BARRIER in between
                or (BLOCK_BARRIER in between and block_a == block_b)
                or (WARP_BARRIER in between and in_one_warp)
            )
        if not is_ordered:
            return True
    return False


def test_random_programs_race_exactly_when_the_definition_says() -> None:
    generator = random.Random(1)
    outcomes = []
    for _ in range(1500):
        launches = [[write(WORKSPACE)]]
        parents: list[list[int]] = [[]]
        ancestors: list[set[int]] = [set()]
        for index in range(1, generator.randint(2, 5)):
            parents.append([0, *(i for i in range(1, index) if generator.random() < 0.6)])
            ancestors.append(set(parents[-1]).union(*(ancestors[i] for i in parents[-1])))
            launches.append(
                [
                    Step(action, WORKSPACE, thread=generator.choice([0, 1, 2, 32]), block=block)
                    for block in range(generator.choice([1, 1, 1, 2]))
                    for action in generator.choices(range(4), [8, 1, 3, 2], k=7)
                ]
            )
        plan = [script(*steps, after=after) for steps, after in zip(launches, parents, strict=True)]
        outcomes.append(has_race(launches, ancestors, THREADS))
        if outcomes[-1]:
            faults("race", *plan)
        else:
            passes(*plan)
    assert 300 < sum(outcomes) < 1200


def test_random_clusters_race_exactly_when_the_definition_says() -> None:
    generator = random.Random(1)
    outcomes = []
    for _ in range(1500):
        actions = generator.choices(range(5), [10, 1, 3, 3, 1], k=generator.randint(2, 8))
        steps = [write(WORKSPACE), CLUSTER] + [
            Step(action, WORKSPACE, thread=generator.choice([39, 40, 41, 71, 72, 80]))
            for action in [*actions, generator.choice([WARP_BARRIER, BLOCK_BARRIER]), WRITE]
        ]
        outcomes.append(has_race([steps], [set()], CLUSTER_BLOCK_THREADS))
        if outcomes[-1]:
            faults("race", clustered(*steps))
        else:
            passes(clustered(*steps))
    assert 300 < sum(outcomes) < 1200
