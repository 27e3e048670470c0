add_subdirectory(Check)

# The formulas' constants need no LLVM, so their tests build in seconds.
add_library(RingsmithFormulas STATIC Arithmetic/Parameters.cpp)
target_link_libraries(RingsmithFormulas PUBLIC RingsmithArithmetic)

# lld asks for every back end that LLVM has. Empty functions keep the unused ones out of our tools.
set(unused ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused AArch64 NVPTX X86)
set(stubs "extern \"C\" {\n")
foreach(target IN LISTS unused)
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    string(APPEND stubs "void LLVMInitialize${target}${part}() {}\n")
  endforeach()
endforeach()
# Its link-time optimiser, which never runs here, also names a plugin that LLVM may not ship.
string(APPEND stubs "}\nvoid getPollyPluginInfo() {}\n")
file(CONFIGURE OUTPUT UnusedTargets.cpp CONTENT "${stubs}")

file(GLOB sources CONFIGURE_DEPENDS Backend/*.cpp Distribute/*.cpp Passes/*.cpp Support/*.cpp
     Wide/*.cpp)
add_library(RingsmithCompiler STATIC ${sources})
target_link_libraries(RingsmithCompiler PUBLIC RingsmithDialects RingsmithSettings)
target_compile_definitions(RingsmithCompiler PRIVATE RINGSMITH_VERSION="${PROJECT_VERSION}")
target_precompile_headers(RingsmithCompiler PRIVATE Support/Program.h Support/Integers.h
                          Settings/Settings.h ../dialects/Poly/Poly.h)

file(GLOB sources CONFIGURE_DEPENDS Settings/*.cpp)
add_library(RingsmithSettings STATIC Arithmetic/Cost.cpp ${sources})
target_link_libraries(RingsmithSettings PUBLIC RingsmithFormulas)

ringsmith_tool(ringsmith-compile Tools/ringsmith-compile.cpp UnusedTargets.cpp)
target_link_libraries(ringsmith-compile PRIVATE RingsmithCompiler RingsmithCheck)

ringsmith_tool(ringsmith-opt Tools/ringsmith-opt.cpp)
target_link_libraries(ringsmith-opt PRIVATE RingsmithCompiler)
