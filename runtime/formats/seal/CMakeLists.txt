# Reads and writes Microsoft SEAL's files.
ringsmith_add_layer(seal USES status SOURCES
  blake2.c
  body.c
  ciphertext.c
  keys.c
  kind.c
  levels.c
  library.c
  limbs.c
  parameters.c
  plaintext.c
  reader.c
  seed.c
  shake.c
  writer.c)
target_include_directories(ringsmith_layer_seal PRIVATE
  ${ZLIB_INCLUDE_DIRS} ${RINGSMITH_SEAL_ZSTD_INCLUDE})
