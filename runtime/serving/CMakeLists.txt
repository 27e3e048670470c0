# The queue of requests, which overlaps their copies with their kernels.
ringsmith_add_layer(serving USES cpu SOURCES
  cache_bypass.c
  copy_pool.c
  dispatcher.c
  queue.c
  staging_ring.c
  transfer.c)
