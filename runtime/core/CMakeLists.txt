# Bundles, and the part of modules and executions that every back end shares. The error message is
# a layer of its own, since the libraries for file formats need nothing else.
ringsmith_add_layer(status SOURCES status.c)
ringsmith_add_layer(core USES status SOURCES
  bundle.c
  execution.c
  integers.c
  module.c
  plan.c
  residues.c)
