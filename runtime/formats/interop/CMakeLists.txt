# Reads and writes the files of OpenFHE and Lattigo.
ringsmith_add_layer(interop USES status SOURCES
  cereal.c
  codec.c
  cursor.c
  key_list.c
  lattigo.c
  lattigo_keys.c
  lattigo_parameters.c
  library.c
  numbers.c
  openfhe.c
  openfhe_answer.c
  openfhe_context.c)
