#include "crew.h"

#include "pool.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
  MOST_PIECE_GRAINS = 8,
  ERRAND_THREAD = 1,
  APART = 128, // bytes between what different threads write
};

struct bay {
  alignas(APART) _Atomic ptrdiff_t untaken; // grains; threads that come too late take it below 0
  _Atomic size_t turn;                      // how many transfers were started before
  alignas(APART) _Atomic size_t unfinished;
  atomic_bool is_unfit;
  // Whoever has taken a grain may read these, since the transfer cannot finish without it.
  alignas(APART) const struct rs_span *spans;
  size_t span_count, grain_count;
};

struct rs_crew {
  const rs_bundle *bundle;
  struct rs_pool *pool;
  struct rs_errand errand;
  ptrdiff_t threads;
  _Atomic size_t started_count;
  struct bay bays[RS_CREW_BAYS + 1];
};

static struct bay *oldest_with_work(struct rs_crew *crew) {
  struct bay *oldest = NULL;
  size_t earliest = SIZE_MAX;
  for (size_t i = 0; i <= RS_CREW_BAYS; ++i) {
    struct bay *bay = &crew->bays[i];
    const size_t turn = atomic_load(&bay->untaken) > 0 ? atomic_load(&bay->turn) : SIZE_MAX;
    if (turn < earliest) {
      earliest = turn;
      oldest = bay;
    }
  }
  return oldest;
}

// With no other transfer to follow, the pieces shrink, so that the threads finish together.
static ptrdiff_t piece_grains(const struct rs_crew *crew, const struct bay *bay) {
  if (atomic_load(&bay->turn) + 1 != atomic_load(&crew->started_count))
    return MOST_PIECE_GRAINS;
  const ptrdiff_t share = atomic_load(&bay->untaken) * 2 / (3 * crew->threads);
  if (share > MOST_PIECE_GRAINS)
    return MOST_PIECE_GRAINS;
  return share > 1 ? share : 1;
}

// Says whether there may be more.
static bool copy_piece(struct rs_crew *crew) {
  struct bay *bay = oldest_with_work(crew);
  if (!bay)
    return false;
  const ptrdiff_t wanted = piece_grains(crew, bay);
  const ptrdiff_t left = atomic_fetch_sub(&bay->untaken, wanted);
  if (left > 0) {
    const size_t first = bay->grain_count - (size_t)left;
    const size_t taken = (size_t)(left < wanted ? left : wanted);
    if (!rs_transfer(crew->bundle, bay->spans, first, first + taken))
      atomic_store(&bay->is_unfit, true);
    atomic_fetch_sub(&bay->unfinished, taken);
  }
  return true;
}

void rs_crew_help(struct rs_crew *crew) {
  if (!copy_piece(crew))
    sched_yield();
}

static void work(void *context, size_t thread) {
  struct rs_crew *crew = context;
  const bool has_errand = thread == ERRAND_THREAD && crew->errand.step;
  for (;;)
    if (has_errand && crew->errand.step(crew->errand.context))
      rs_crew_help(crew);
    else if (!copy_piece(crew))
      return;
}

rs_status rs_crew_create(const rs_bundle *bundle, size_t threads, const struct rs_errand *errand,
                         struct rs_crew **out_crew) {
  struct rs_crew *crew = aligned_alloc(alignof(struct rs_crew), sizeof *crew);
  if (!crew)
    return RS_FAIL_HOST_MEMORY();
  *crew = (struct rs_crew){.bundle = bundle, .threads = (ptrdiff_t)threads};
  if (errand)
    crew->errand = *errand;
  const rs_status status = rs_pool_create(threads, &crew->pool);
  if (status != RS_OK) {
    free(crew);
    return status;
  }
  *out_crew = crew;
  return RS_OK;
}

void rs_crew_destroy(struct rs_crew *crew) {
  if (crew)
    rs_pool_destroy(crew->pool);
  free(crew);
}

void rs_crew_wake(struct rs_crew *crew) { rs_pool_offer(crew->pool, work, crew); }

void rs_crew_start(struct rs_crew *crew, size_t index, const struct rs_span *spans, size_t count) {
  struct bay *bay = &crew->bays[index];
  bay->spans = spans;
  bay->span_count = count;
  bay->grain_count = rs_transfer_grain_count(crew->bundle, spans, count);
  atomic_store(&bay->is_unfit, false);
  atomic_store(&bay->unfinished, bay->grain_count);
  if (count == 0)
    return;
  atomic_store(&bay->turn, atomic_fetch_add(&crew->started_count, 1));
  atomic_store(&bay->untaken, (ptrdiff_t)bay->grain_count);
  rs_crew_wake(crew);
}

bool rs_crew_has_finished(const struct rs_crew *crew, size_t bay) {
  return atomic_load(&crew->bays[bay].unfinished) == 0;
}

rs_status rs_crew_outcome(const struct rs_crew *crew, size_t index) {
  const struct bay *bay = &crew->bays[index];
  return atomic_load(&bay->is_unfit) ? rs_transfer_refuse(crew->bundle, bay->spans, bay->span_count)
                                     : RS_OK;
}

rs_status rs_crew_transfer(struct rs_crew *crew, const struct rs_span *spans, size_t count) {
  rs_crew_start(crew, RS_CREW_BAYS, spans, count);
  while (!rs_crew_has_finished(crew, RS_CREW_BAYS))
    rs_crew_help(crew);
  return rs_crew_outcome(crew, RS_CREW_BAYS);
}
