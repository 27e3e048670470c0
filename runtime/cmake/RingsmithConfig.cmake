# find_package(Ringsmith) gives the libraries Ringsmith::runtime, Ringsmith::seal and
# Ringsmith::interop, each also with the suffix _static, and the function below.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/RingsmithTargets.cmake)

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# ringsmith_add_program(NAME WHAT TARGET target [STATIC] [OPTIONS option...] [DEPENDS file...])
#
# Compiles WHAT at build time into the library NAME, whose header is NAME.h. The bundle depends on
# neither this machine's processor or GPU nor the schedules that were tuned on it.
function(ringsmith_add_program name what)
  cmake_parse_arguments(PARSE_ARGV 2 given "STATIC" "TARGET" "OPTIONS;DEPENDS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ringsmith_add_program: put ${given_UNPARSED_ARGUMENTS} after OPTIONS")
  endif()
  if(NOT given_TARGET OR given_TARGET MATCHES "^(auto|cpu)$")
    message(FATAL_ERROR "ringsmith_add_program: name the TARGET that the program will run on, "
                        "such as sm_90 or avx2, so that it does not depend on this machine")
  endif()
  find_program(RINGSMITH_COMMAND ringsmith REQUIRED DOC "The command that compiles programs")

  # The runtime stands for the compiler that was installed with it.
  set(inputs ${RINGSMITH_COMMAND} $<TARGET_FILE:Ringsmith::runtime>)
  string(REGEX REPLACE "(\\.py):[^:]*$" "\\1" source "${what}")
  foreach(argument IN LISTS source given_OPTIONS)
    string(REGEX REPLACE "^--[a-z-]+=" "" file "${argument}")
    cmake_path(ABSOLUTE_PATH file)
    if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
      list(APPEND inputs "${file}")
    endif()
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.ringsmith)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${folder}/${name}.c ${folder}/${name}.h ${folder}/${name}.rsk
    COMMAND ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES= XDG_CACHE_HOME=${folder}/cache
            PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0
            ${RINGSMITH_COMMAND} compile ${what} ${given_OPTIONS} --target ${given_TARGET}
            -o ${folder}/${name}.rsk
    COMMAND ${RINGSMITH_COMMAND} export ${folder}/${name}.rsk --name=${name} -o ${folder}
    DEPENDS ${inputs} ${given_DEPENDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling the Ringsmith program ${name} for ${given_TARGET}"
    VERBATIM)

  add_library(${name} STATIC ${folder}/${name}.c ${folder}/${name}.h)
  # The source is C and C++ alike, and a project need not have enabled both.
  if(NOT CMAKE_C_COMPILER_LOADED)
    set_source_files_properties(${folder}/${name}.c PROPERTIES LANGUAGE CXX)
  endif()
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC ${folder})
  target_link_libraries(${name} PUBLIC Ringsmith::runtime$<$<BOOL:${given_STATIC}>:_static>)
endfunction()

cmake_policy(POP)
