# The queue of requests, which overlaps their copies with their kernels.
ringsmith_add_layer(serving USES cpu SOURCES
  crew.c
  dispatcher.c
  queue.c
  relay.c
  streaming.c
  transfer.c)
