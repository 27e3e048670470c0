# Builds by itself (cmake -S runtime) or as a part of Ringsmith. It needs neither LLVM nor CUDA.
cmake_minimum_required(VERSION 3.20)
project(RingsmithRuntime LANGUAGES C)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_library(ringsmith SHARED
  src/bundle.c
  src/cpu.c
  src/cuda_driver.c
  src/cuda_execution.c
  src/cuda_module.c
  src/emulator.c
  src/execution.c
  src/host.c
  src/host_code.c
  src/module.c
  src/plan.c
  src/pool.c
  src/residues.c
  src/shadow.c
  src/status.c)
set_target_properties(ringsmith PROPERTIES
  C_STANDARD 11
  C_STANDARD_REQUIRED ON
  C_EXTENSIONS OFF
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_include_directories(ringsmith PUBLIC include)
target_compile_definitions(ringsmith PRIVATE _GNU_SOURCE)
target_compile_options(ringsmith PRIVATE -O2 -Wall -Wextra)
target_link_libraries(ringsmith PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
