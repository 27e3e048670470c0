# The CPU back end, with the loader of host code and the thread pool.
ringsmith_add_layer(cpu USES core SOURCES
  cpu.c
  host.c
  host_code.c
  thread_pool.c)
