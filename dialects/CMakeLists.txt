# ringsmith_dialect(Name keyword) generates the classes that dialects/Name/Name.td describes.
function(ringsmith_dialect name keyword)
  set(LLVM_TARGET_DEFINITIONS ${name}/${name}.td)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(parts Dialect=dialect Ops=op Types=typedef Attrs=attrdef ${ARGN})
  set(only -dialect=${keyword} -typedefs-dialect=${keyword} -attrdefs-dialect=${keyword})
  foreach(part IN LISTS parts)
    string(REGEX MATCH "(.*)=(.*)" _ ${part})
    set(stem ${name}/${name}${CMAKE_MATCH_1})
    set(generator -gen-${CMAKE_MATCH_2})
    mlir_tablegen(${stem}.h.inc ${generator}-decls ${only})
    mlir_tablegen(${stem}.cpp.inc ${generator}-defs ${only})
  endforeach()
  add_public_tablegen_target(Ringsmith${name}Gen)
  add_dependencies(RingsmithDialects Ringsmith${name}Gen)
endfunction()

add_library(RingsmithArithmetic STATIC ModArith/Arithmetic.cpp Support/NumberTheory.cpp)

add_library(RingsmithDialects STATIC ModArith/ModArith.cpp Poly/PolyOps.cpp Poly/PolyTypes.cpp
            Tile/TileOps.cpp Tile/TileTypes.cpp Wide/Wide.cpp)
target_link_libraries(RingsmithDialects PUBLIC RingsmithArithmetic)
target_precompile_headers(RingsmithDialects PRIVATE <mlir/IR/Builders.h>
                          <mlir/IR/DialectImplementation.h> <mlir/IR/OpImplementation.h>)

ringsmith_dialect(Poly poly)
ringsmith_dialect(Wide wide)
ringsmith_dialect(Tile tile Enums=enum)
ringsmith_dialect(ModArith modarith Interfaces=op-interface)
