add_library(RingsmithCheck STATIC
  AArch64.cpp
  Conditions.cpp
  Cubin.cpp
  Host.cpp
  Memory.cpp
  Program.cpp
  Ptx.cpp
  PtxInstructions.cpp
  PtxLexer.cpp
  PtxOperands.cpp
  PtxScopes.cpp
  Sass.cpp
  SassArithmetic.cpp
  SassPredicates.cpp
  SassSwaps.cpp
  SassSyntax.cpp
  State.cpp
  Taint.cpp
  X86.cpp)
# Unlike the passes, these loops are our own, and they run over every instruction of every compile.
target_compile_options(RingsmithCheck PRIVATE -O2)

# The tool holds the runtime's reader of bundles, so that it needs no library beside it.
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
add_library(RingsmithBundleReader OBJECT
  ${runtime}/src/bundle.c
  ${runtime}/src/integers.c ${runtime}/src/plan.c
  ${runtime}/src/status.c)
target_include_directories(RingsmithBundleReader PUBLIC ${runtime}/include)
target_compile_definitions(RingsmithBundleReader PRIVATE _GNU_SOURCE)

ringsmith_tool(ringsmith-check ringsmith-check.cpp)
target_link_libraries(ringsmith-check PRIVATE RingsmithCheck RingsmithBundleReader)
