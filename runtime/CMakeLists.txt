# Builds by itself (cmake -S runtime) or as a part of Ringsmith. It needs neither LLVM nor CUDA.
cmake_minimum_required(VERSION 3.20)
project(RingsmithRuntime LANGUAGES C)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

function(ringsmith_add_c_library name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
  target_include_directories(${name} PUBLIC include)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -O2 -Wall -Wextra)
endfunction()

ringsmith_add_c_library(ringsmith
  src/bundle.c
  src/cpu.c
  src/cuda_bus.c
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
  src/queue.c
  src/residues.c
  src/shadow.c
  src/status.c
  src/transfer.c)
target_link_libraries(ringsmith PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

option(RINGSMITH_SEAL_FILES "Build libringsmith_seal, which needs zlib and zstd" ON)
if(RINGSMITH_SEAL_FILES)
  find_package(ZLIB REQUIRED)
  find_path(RINGSMITH_SEAL_ZSTD_INCLUDE zstd.h REQUIRED)
  find_library(RINGSMITH_SEAL_ZSTD zstd REQUIRED)
  ringsmith_add_c_library(ringsmith_seal
    seal/blake2.c
    seal/body.c
    seal/ciphertext.c
    seal/keys.c
    seal/kind.c
    seal/levels.c
    seal/library.c
    seal/limbs.c
    seal/parameters.c
    seal/plaintext.c
    seal/reader.c
    seal/seed.c
    seal/shake.c
    seal/writer.c
    src/status.c)
  target_include_directories(ringsmith_seal PRIVATE src ${RINGSMITH_SEAL_ZSTD_INCLUDE})
  target_link_libraries(ringsmith_seal PRIVATE ZLIB::ZLIB ${RINGSMITH_SEAL_ZSTD})
  target_link_options(ringsmith_seal PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/seal/exports.map)
endif()
