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

ringsmith_tool(ringsmith-compile ringsmith-compile.cpp Messages.cpp UnusedTargets.cpp)
target_link_libraries(ringsmith-compile PRIVATE RingsmithPipelines RingsmithBackend
                      RingsmithConstantTime)
# Python reads the compiler's limits from this file, which spares it a process for each ring.
add_custom_command(TARGET ringsmith-compile POST_BUILD
  COMMAND ringsmith-compile --emit=capabilities > ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ringsmith-capabilities.json)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ringsmith-capabilities.json DESTINATION bin)

ringsmith_tool(ringsmith-opt ringsmith-opt.cpp)
target_link_libraries(ringsmith-opt PRIVATE RingsmithPipelines)

# The checker holds the runtime's reader of bundles, so that it needs no library beside it.
ringsmith_tool(ringsmith-check ringsmith-check.cpp)
target_link_libraries(ringsmith-check PRIVATE RingsmithConstantTime ringsmith_static)
target_include_directories(ringsmith-check PRIVATE
  $<TARGET_PROPERTY:ringsmith_layer_core,INTERFACE_INCLUDE_DIRECTORIES>)
