# Builds by itself (cmake -S runtime) or as a part of Ringsmith. It needs neither LLVM nor CUDA.
cmake_minimum_required(VERSION 3.20)
project(RingsmithRuntime VERSION 0.2.0 LANGUAGES C)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

option(RINGSMITH_SERVING "Include the queue of requests, rs_queue_*, in libringsmith" ON)
option(RINGSMITH_SEAL_FILES "Build libringsmith_seal, which needs zlib and zstd" ON)

# ringsmith_add_layer(NAME SOURCES file... [USES layer...])
#
# Compiles a folder into the object library ringsmith_layer_NAME. Its include path has only itself,
# include/ and the layers that it uses, which must have been added before it.
function(ringsmith_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;USES")
  set(layer ringsmith_layer_${name})
  add_library(${layer} OBJECT ${given_SOURCES})
  set_target_properties(${layer} PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${layer} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${layer} PRIVATE _GNU_SOURCE)
  target_compile_options(${layer} PRIVATE -O2 -Wall -Wextra -Werror=implicit-function-declaration)
  foreach(used IN LISTS given_USES)
    if(NOT TARGET ringsmith_layer_${used})
      message(FATAL_ERROR "the layer ${name} uses ${used}, which does not come before it")
    endif()
    target_link_libraries(${layer} PUBLIC ringsmith_layer_${used})
  endforeach()
endfunction()

# Makes libNAME.so and libNAME.a of the same layers, which users link as Ringsmith::PUBLIC_NAME
# and Ringsmith::PUBLIC_NAME_static.
function(ringsmith_add_c_library name public_name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:ringsmith_layer_\\0>" OUTPUT_VARIABLE objects)
  add_library(${name} SHARED ${objects})
  add_library(${name}_static STATIC ${objects})
  foreach(suffix "" _static)
    set_target_properties(${name}${suffix} PROPERTIES
      OUTPUT_NAME ${name}
      EXPORT_NAME ${public_name}${suffix}
      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
    target_include_directories(${name}${suffix} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    install(TARGETS ${name}${suffix} EXPORT Ringsmith DESTINATION lib)
  endforeach()
  install(FILES include/${name}.h DESTINATION include)
endfunction()

set(layers core cpu cuda emulator)
if(RINGSMITH_SERVING)
  list(APPEND layers serving)
endif()
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()
ringsmith_add_layer(backends SOURCES backends.c USES core)
ringsmith_add_c_library(ringsmith runtime status ${layers} backends)
target_link_libraries(ringsmith PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(ringsmith_static PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(RINGSMITH_SEAL_FILES)
  find_package(ZLIB REQUIRED)
  find_path(RINGSMITH_SEAL_ZSTD_INCLUDE zstd.h REQUIRED)
  find_library(RINGSMITH_SEAL_ZSTD zstd REQUIRED)
  add_subdirectory(formats/seal)
  ringsmith_add_c_library(ringsmith_seal seal status seal)
  target_link_libraries(ringsmith_seal PRIVATE ZLIB::ZLIB ${RINGSMITH_SEAL_ZSTD})
  # By name, since the program that links the archive is built on another machine.
  target_link_libraries(ringsmith_seal_static PRIVATE z zstd)
  target_link_options(ringsmith_seal PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/formats/seal/exports.map)
endif()

add_subdirectory(formats/interop)
ringsmith_add_c_library(ringsmith_interop interop status interop)
target_link_options(ringsmith_interop PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/formats/interop/exports.map)

# find_package(Ringsmith) finds an installation, or the build folder.
include(CMakePackageConfigHelpers)
set(package lib/cmake/Ringsmith)
set(built_package ${CMAKE_BINARY_DIR}/${package})
write_basic_package_version_file(${built_package}/RingsmithConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/RingsmithConfig.cmake ${built_package} COPYONLY)
export(EXPORT Ringsmith NAMESPACE Ringsmith:: FILE ${built_package}/RingsmithTargets.cmake)
install(EXPORT Ringsmith NAMESPACE Ringsmith:: FILE RingsmithTargets.cmake DESTINATION ${package})
install(FILES cmake/RingsmithConfig.cmake ${built_package}/RingsmithConfigVersion.cmake
        DESTINATION ${package})
