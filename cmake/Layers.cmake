# ringsmith_library(NAME [SOURCES file...] [USES library...])
#
# Makes the current folder the static library RingsmithNAME, of all its C++ files unless SOURCES
# names some. It may use only libraries that were declared before it, and the build fails if one of
# its files includes a header from any other folder of the project.
function(ringsmith_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;USES")
  set(library Ringsmith${name})
  if(NOT given_SOURCES)
    file(GLOB given_SOURCES CONFIGURE_DEPENDS *.cpp *.h)
  endif()
  add_library(${library} STATIC ${given_SOURCES})

  file(RELATIVE_PATH folders ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(used IN LISTS given_USES)
    if(NOT TARGET Ringsmith${used})
      message(FATAL_ERROR "${name} uses ${used}, which does not come before it")
    endif()
    target_link_libraries(${library} PUBLIC Ringsmith${used})
    get_target_property(theirs Ringsmith${used} RINGSMITH_FOLDERS)
    list(APPEND folders ${theirs})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  set_target_properties(${library} PROPERTIES RINGSMITH_FOLDERS "${folders}")
  add_custom_command(TARGET ${library} PRE_LINK VERBATIM
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${given_SOURCES}" "-DFOLDERS=${folders};runtime/include"
            -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
endfunction()

# ringsmith_dialect(NAME KEYWORD [GENERATE Part=generator...] [USES library...] [SOURCES file...])
#
# The library of a dialect, with the classes that NAME.td and NAMEInterfaces.td describe.
function(ringsmith_dialect name keyword)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "GENERATE;SOURCES;USES")
  set(only -dialect=${keyword} -typedefs-dialect=${keyword} -attrdefs-dialect=${keyword})
  foreach(part IN ITEMS Dialect=dialect Ops=op ${given_GENERATE})
    string(REGEX MATCH "(.*)=(.*)" _ ${part})
    set(stem ${name}${CMAKE_MATCH_1})
    set(generator -gen-${CMAKE_MATCH_2})
    set(LLVM_TARGET_DEFINITIONS ${name}.td)
    if(generator MATCHES interface AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}Interfaces.td)
      set(LLVM_TARGET_DEFINITIONS ${name}Interfaces.td)
    endif()
    mlir_tablegen(${stem}.h.inc ${generator}-decls ${only})
    mlir_tablegen(${stem}.cpp.inc ${generator}-defs ${only})
  endforeach()
  add_public_tablegen_target(Ringsmith${name}Gen)
  ringsmith_library(${name} SOURCES ${given_SOURCES} USES ${given_USES})
  add_dependencies(Ringsmith${name} Ringsmith${name}Gen)
  if(name STREQUAL Poly)
    target_precompile_headers(RingsmithPoly PRIVATE <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h>
                              <mlir/IR/DialectImplementation.h> <mlir/IR/OpImplementation.h>)
  else()
    target_precompile_headers(Ringsmith${name} REUSE_FROM RingsmithPoly)
  endif()
endfunction()

# ringsmith_passes(NAME [USES library...])
#
# A library that works on the IR. If its folder has a Passes.td, the passes are declared there.
function(ringsmith_passes name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "USES")
  ringsmith_library(${name} USES CompilerSupport ${given_USES})
  target_precompile_headers(Ringsmith${name} REUSE_FROM RingsmithCompilerSupport)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/Passes.td)
    set(LLVM_TARGET_DEFINITIONS Passes.td)
    mlir_tablegen(Passes.h.inc -gen-pass-decls)
    add_public_tablegen_target(Ringsmith${name}Gen)
    add_dependencies(Ringsmith${name} Ringsmith${name}Gen)
  endif()
endfunction()
