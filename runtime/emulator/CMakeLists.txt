# The back end that runs GPU code on the host and checks each of its accesses.
ringsmith_add_layer(emulator USES cpu SOURCES
  emulator.c
  shadow.c)
