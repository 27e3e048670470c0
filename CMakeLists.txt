cmake_minimum_required(VERSION 3.20)

# A wheel can be packed from a finished build, which takes seconds where building takes minutes.
if(RINGSMITH_BUILT)
  project(Ringsmith LANGUAGES NONE)
  install(SCRIPT ${RINGSMITH_BUILT}/cmake_install.cmake)
  if(RINGSMITH_NOTICES)
    install(DIRECTORY ${RINGSMITH_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/third-party)
  endif()
  return()
endif()

include(cmake/FindToolchain.cmake)
project(Ringsmith VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_subdirectory(runtime)

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)
add_subdirectory(dialects)
add_subdirectory(compiler)
install(TARGETS ringsmith-compile ringsmith-check DESTINATION bin)

if(NOT SKBUILD)
  add_subdirectory(test/fuzz)
  add_subdirectory(test/unit)
endif()
