# Finds LLVM, MLIR and LLD 22, and sets how the C++ code is compiled and linked against them.
find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "Ringsmith needs LLVM and MLIR 22, but ${MLIR_DIR} has ${LLVM_VERSION}")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR} ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

# The time goes into LLVM's own libraries, so -O1 costs little and builds much faster.
add_compile_definitions(NDEBUG)
add_compile_options(-O1 -Wall -Wextra -Wno-unused-parameter -fno-exceptions -fno-rtti
                    -ffunction-sections -fdata-sections)
# libstdc++ 12 deprecates a function that its own stable_sort calls.
add_compile_options(-Wno-deprecated-declarations)

# ringsmith_tool(NAME SOURCES... ) is an executable that holds all it needs of LLVM, so that it runs
# on a machine without it. Distributions make their archives depend on the shared libraries, so
# the archives are named by file, and the linker takes what is used.
file(GLOB RINGSMITH_LLVM_ARCHIVES ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a
     ${LLVM_LIBRARY_DIR}/liblldELF.a ${LLVM_LIBRARY_DIR}/liblldCommon.a)
find_package(ZLIB REQUIRED)
find_library(RINGSMITH_ZSTD zstd REQUIRED)
find_package(Threads REQUIRED)

function(ringsmith_tool name)
  add_executable(${name} ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/arc4random.c)
  target_link_libraries(${name} PRIVATE ${RINGSMITH_LLVM_ARCHIVES} ZLIB::ZLIB ${RINGSMITH_ZSTD}
                        Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE -fuse-ld=lld -static-libstdc++ LINKER:--gc-sections
                      LINKER:--as-needed)
endfunction()
