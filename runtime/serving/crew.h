// Threads that share transfers, since one thread is several times slower than the bus to a GPU.
// A transfer lies in one of a few bays. A thread that finds no more to take in one goes straight on
// to the next, so none waits for the slowest.
#ifndef RINGSMITH_RUNTIME_CREW_H
#define RINGSMITH_RUNTIME_CREW_H

#include "transfer.h"

struct rs_crew;

enum { RS_CREW_BAYS = 2 }; // beside the one of rs_crew_transfer

// Other work for one of the threads, between its pieces. `step` says whether any is left.
struct rs_errand {
  bool (*step)(void *context);
  void *context;
};

// The threads include the caller's. An errand needs a second, and may be NULL.
rs_status rs_crew_create(const rs_bundle *bundle, size_t threads, const struct rs_errand *errand,
                         struct rs_crew **out_crew);
// Lets an errand that is under way come to its end.
void rs_crew_destroy(struct rs_crew *crew);

// Takes part in a transfer until it is over. Refuses an input with an unreduced residue.
rs_status rs_crew_transfer(struct rs_crew *crew, const struct rs_span *spans, size_t count);

// The same in steps, which another thread may take meanwhile. The spans must last until the end.
void rs_crew_start(struct rs_crew *crew, size_t bay, const struct rs_span *spans, size_t count);
bool rs_crew_has_finished(const struct rs_crew *crew, size_t bay);
rs_status rs_crew_outcome(const struct rs_crew *crew, size_t bay);

// Has the errand taken up again.
void rs_crew_wake(struct rs_crew *crew);
// For a thread that waits: copies one piece or, if there is none, lets other threads run.
void rs_crew_help(struct rs_crew *crew);

#endif
