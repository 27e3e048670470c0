# Builds by itself (cmake -S runtime) or as a part of Ringsmith. It needs neither LLVM nor CUDA.
cmake_minimum_required(VERSION 3.20)
project(RingsmithRuntime VERSION 0.1.0 LANGUAGES C)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Makes libNAME.so and libNAME.a of the same objects, which users link as Ringsmith::PUBLIC_NAME
# and Ringsmith::PUBLIC_NAME_static.
function(ringsmith_add_c_library name public_name)
  add_library(${name}_objects OBJECT ${ARGN})
  set_target_properties(${name}_objects PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name}_objects PRIVATE include src)
  target_compile_definitions(${name}_objects PRIVATE _GNU_SOURCE)
  target_compile_options(${name}_objects PRIVATE -O2 -Wall -Wextra)

  add_library(${name} SHARED $<TARGET_OBJECTS:${name}_objects>)
  add_library(${name}_static STATIC $<TARGET_OBJECTS:${name}_objects>)
  foreach(suffix "" _static)
    set_target_properties(${name}${suffix} PROPERTIES
      OUTPUT_NAME ${name}
      EXPORT_NAME ${public_name}${suffix}
      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
    target_include_directories(${name}${suffix} INTERFACE
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    install(TARGETS ${name}${suffix} EXPORT Ringsmith DESTINATION lib)
  endforeach()
  install(FILES include/${name}.h DESTINATION include)
endfunction()

ringsmith_add_c_library(ringsmith runtime
  src/bundle.c
  src/cpu.c
  src/crew.c
  src/cuda_bus.c
  src/cuda_driver.c
  src/cuda_execution.c
  src/cuda_module.c
  src/dispatcher.c
  src/emulator.c
  src/execution.c
  src/host.c
  src/host_code.c
  src/integers.c
  src/module.c
  src/plan.c
  src/pool.c
  src/queue.c
  src/relay.c
  src/residues.c
  src/shadow.c
  src/status.c
  src/streaming.c
  src/transfer.c)
target_link_libraries(ringsmith PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(ringsmith_static PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

option(RINGSMITH_SEAL_FILES "Build libringsmith_seal, which needs zlib and zstd" ON)
if(RINGSMITH_SEAL_FILES)
  find_package(ZLIB REQUIRED)
  find_path(RINGSMITH_SEAL_ZSTD_INCLUDE zstd.h REQUIRED)
  find_library(RINGSMITH_SEAL_ZSTD zstd REQUIRED)
  ringsmith_add_c_library(ringsmith_seal seal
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
  target_include_directories(ringsmith_seal_objects PRIVATE ${ZLIB_INCLUDE_DIRS}
                             ${RINGSMITH_SEAL_ZSTD_INCLUDE})
  target_link_libraries(ringsmith_seal PRIVATE ZLIB::ZLIB ${RINGSMITH_SEAL_ZSTD})
  # By name, since the program that links the archive is built on another machine.
  target_link_libraries(ringsmith_seal_static PRIVATE z zstd)
  target_link_options(ringsmith_seal PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/seal/exports.map)
endif()

# find_package(Ringsmith) finds an installation, or the build folder.
include(CMakePackageConfigHelpers)
set(package lib/cmake/Ringsmith)
set(built_package ${CMAKE_BINARY_DIR}/${package})
write_basic_package_version_file(${built_package}/RingsmithConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
configure_file(cmake/RingsmithConfig.cmake ${built_package} COPYONLY)
export(EXPORT Ringsmith NAMESPACE Ringsmith:: FILE ${built_package}/RingsmithTargets.cmake)
install(EXPORT Ringsmith NAMESPACE Ringsmith:: FILE RingsmithTargets.cmake DESTINATION ${package})
install(FILES cmake/RingsmithConfig.cmake ${built_package}/RingsmithConfigVersion.cmake
        DESTINATION ${package})
