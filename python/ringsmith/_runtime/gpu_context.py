"""A GPU's streams and events, and what has to stay alive for the work that is on them."""

import threading
from collections import defaultdict, deque
from ctypes import byref, c_uint64
from dataclasses import dataclass, field

from ringsmith._base.errors import DeviceError
from ringsmith._runtime import binding, cuda_streams, gpu_binding
from ringsmith._runtime.binding import check
from ringsmith._runtime.cuda_streams import Stream
from ringsmith._runtime.gpu_memory import Memory, Pool

_SIDE_STREAM = -1


class Event:
    """A point in a stream."""

    def __init__(self, handle: int, spares: list[int]) -> None:
        self.handle, self._spares = handle, spares

    def __del__(self) -> None:
        self._spares.append(self.handle)


@dataclass
class Graph:
    """What the calls that were captured into a caller's CUDA graph need while that graph exists."""

    watch: int
    pool: Pool
    kept: list[object] = field(default_factory=list)
    # The kept executions that no call is using, so that calls on one stream share a workspace.
    idle: defaultdict[tuple[binding.Bundle, Stream], list[binding.Execution]] = field(
        default_factory=lambda: defaultdict(list)
    )


class Gpu:
    """One GPU's primary context. The methods take streams that `resolve` has just given."""

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self._library = gpu_binding.library()
        self._context = gpu_binding.make(self._library.rs_private_context, ordinal)
        self._pool = Pool(self._context)
        self._lock = threading.RLock()
        self._spare_events: list[int] = []
        self._streams: dict[int, Stream] = {}
        self._in_use: deque[tuple[Event, object]] = deque()
        self._graphs: dict[int, Graph] = {}  # by the id of their capture

    def resolve(self, stream: Stream) -> Stream:
        """What the stream's handle stands for now, in the calling thread."""
        capture = c_uint64()
        check(self._library.rs_private_capture_id(self._context, stream.handle, byref(capture)))
        return cuda_streams.in_this_thread(stream, capture.value)

    def graph(self, stream: Stream) -> Graph:
        """The graph into which a stream is being captured."""
        with self._lock:
            if stream.capture not in self._graphs:
                start_watching = self._library.rs_private_graph_watch
                watch = gpu_binding.make(start_watching, self._context, stream.handle)
                self._graphs[stream.capture] = Graph(watch, Pool(self._context, for_graph=True))
            return self._graphs[stream.capture]

    def allocate(self, size: int, stream: Stream) -> Memory:
        pool = self.graph(stream).pool if stream.capture else self._pool
        try:
            return pool.allocate(size, stream)
        except DeviceError:
            self._drop_finished()
            self._pool.free_spares()
        return pool.allocate(size, stream)

    def copy(self, to: int, source: int, size: int, stream: Stream) -> None:
        """Start a copy between any two of the host and the GPUs."""
        check(self._library.rs_private_copy(self._context, to, source, size, stream.handle))

    def stream(self, number: int) -> Stream:
        """One of Ringsmith's own streams, which last as long as the process."""
        if number not in self._streams:
            handle = gpu_binding.make(self._library.rs_private_stream_create, self._context)
            self._streams.setdefault(number, Stream(handle))
        return self._streams[number]

    def uncaptured(self, stream: Stream) -> Stream:
        """A stream for work that the host will wait for: this one, unless it is being captured."""
        return self.stream(_SIDE_STREAM) if stream.capture else stream

    def finish(self, stream: Stream) -> None:
        check(self._library.rs_private_stream_wait(self._context, stream.handle))
        self._drop_finished()

    def finish_all(self) -> None:
        """Wait for every stream, those of other libraries too."""
        check(self._library.rs_private_context_wait(self._context))

    def record(self, stream: Stream, keep: object = None) -> Event:
        """Mark the stream's work so far, and keep an object alive while that work can still run."""
        try:
            handle = self._spare_events.pop()
        except IndexError:
            handle = gpu_binding.make(self._library.rs_private_event_create, self._context)
        event = Event(handle, self._spare_events)
        check(self._library.rs_private_event_record(self._context, handle, stream.handle))
        if not stream.capture:
            self._drop_finished()
        if keep and stream.capture:
            self.graph(stream).kept.append(keep)
        elif keep:
            self._in_use.append((event, keep))
        return event

    def order(self, event: Event, stream: Stream) -> None:
        """Make the stream's later work wait for an event of any GPU. The host does not wait."""
        check(self._library.rs_private_stream_follow(self._context, stream.handle, event.handle))

    def wait(self, event: Event) -> None:
        check(self._library.rs_private_event_wait(self._context, event.handle))

    def _drop_finished(self) -> None:
        is_pending = self._library.rs_private_event_is_pending
        has_ended = self._library.rs_private_graph_has_ended
        finished = []  # Dropped outside the lock, since that runs other libraries' code.
        with self._lock:
            while self._in_use and not is_pending(self._context, self._in_use[0][0].handle):
                finished.append(self._in_use.popleft())
            ended = [
                self._graphs.pop(n) for n, g in list(self._graphs.items()) if has_ended(g.watch)
            ]
        for graph in ended:
            graph.pool.close()


_gpus: dict[int, Gpu] = {}


def get(ordinal: int) -> Gpu:
    return _gpus.get(ordinal) or _gpus.setdefault(ordinal, Gpu(ordinal))
