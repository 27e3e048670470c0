# Picks an LLVM 22 and its Clang where nobody has named one, as when pip builds from source.
# It runs before project(), which fixes the compilers.
if(NOT MLIR_DIR)
  find_path(RINGSMITH_LLVM lib/cmake/mlir/MLIRConfig.cmake NO_DEFAULT_PATH
            PATHS ENV RINGSMITH_LLVM /usr/lib/llvm-22 ENV CONDA_PREFIX)
  if(RINGSMITH_LLVM)
    set(MLIR_DIR ${RINGSMITH_LLVM}/lib/cmake/mlir CACHE PATH "The folder of MLIRConfig.cmake")
    list(APPEND CMAKE_PREFIX_PATH ${RINGSMITH_LLVM})
    if(NOT CMAKE_CXX_COMPILER AND EXISTS ${RINGSMITH_LLVM}/bin/clang++)
      set(CMAKE_C_COMPILER ${RINGSMITH_LLVM}/bin/clang)
      set(CMAKE_CXX_COMPILER ${RINGSMITH_LLVM}/bin/clang++)
    endif()
  elseif(SKBUILD)
    message(FATAL_ERROR
      "Building Ringsmith from source needs LLVM 22 with MLIR, LLD and Clang. On Debian 12:\n"
      "  apt-get install clang-22 lld-22 liblld-22-dev llvm-22-dev libmlir-22-dev mlir-22-tools "
      "zlib1g-dev libzstd-dev\n"
      "Elsewhere, set RINGSMITH_LLVM to the folder that holds bin/clang and lib/cmake/mlir.")
  endif()
endif()
