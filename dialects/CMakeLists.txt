# Each folder is a library that uses only those before it.
add_subdirectory(Support)
add_subdirectory(Poly)
add_subdirectory(Wide)
add_subdirectory(Tile)
add_subdirectory(Thread)
add_subdirectory(ModArith)
