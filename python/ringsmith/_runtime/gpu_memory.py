"""Pools of GPU memory. They reuse it, since the driver waits for the whole GPU to free any."""

import threading
from collections import defaultdict
from contextlib import suppress

from ringsmith._runtime import gpu_binding
from ringsmith._runtime.cuda_streams import Stream

# About forty ciphertexts at N = 2^16 with 24 limbs, and a small part of any GPU's memory.
_MOST_SPARE_BYTES = 1 << 30

_Spares = defaultdict[tuple[Stream | None, int], list[int]]


class Memory:
    """Memory that work on one stream may use at once, since any earlier user was on it too."""

    def __init__(self, pool: "Pool", stream: Stream, size: int, address: int) -> None:
        self.pool, self.stream, self.size, self.address = pool, stream, size, address
        self.is_reusable = True

    def __del__(self) -> None:
        self.pool.release(self)


class Pool:
    """The memory of ordinary calls on one GPU or, with `for_graph`, that of one CUDA graph.

    Each replay of a graph writes to all the addresses that its capture used. So a graph's pool
    frees nothing until it is closed.
    """

    def __init__(self, context: int, *, for_graph: bool = False) -> None:
        self._library, self._context = gpu_binding.library(), context
        self._keeps_all, self._is_closed = for_graph, False
        # The garbage collector may release memory while its thread holds the lock.
        self._lock = threading.RLock()
        # By stream and size. Those under the stream None are kept but never reused.
        self._spares: _Spares = defaultdict(list)
        self._spare_bytes = 0

    def allocate(self, size: int, stream: Stream) -> Memory:
        with self._lock, suppress(IndexError):
            spare = self._spares.get((stream, size), []).pop()
            self._spare_bytes -= size
            return Memory(self, stream, size, spare)
        address = gpu_binding.make(self._library.rs_private_allocate, self._context, size)
        return Memory(self, stream, size, address)

    def release(self, memory: Memory) -> None:
        """Never fails."""
        with self._lock:
            is_wanted = memory.is_reusable and not self._is_closed
            if self._keeps_all or (
                is_wanted and self._spare_bytes + memory.size <= _MOST_SPARE_BYTES
            ):
                self._spares[memory.stream if is_wanted else None, memory.size].append(
                    memory.address
                )
                self._spare_bytes += memory.size
                return
        self._library.rs_private_free(self._context, memory.address)
        if is_wanted:
            self.free_spares()  # They may be of sizes that are no longer asked for.

    def free_spares(self) -> None:
        fresh: _Spares = defaultdict(list)
        with self._lock:
            spares, self._spares, self._spare_bytes = self._spares, fresh, 0
        for addresses in spares.values():
            while addresses:  # An interrupted `allocate` may still hold the list.
                self._library.rs_private_free(self._context, addresses.pop())

    def close(self) -> None:
        """Free the spare memory now, and the rest as it is released."""
        with self._lock:
            self._keeps_all, self._is_closed = False, True
        self.free_spares()
