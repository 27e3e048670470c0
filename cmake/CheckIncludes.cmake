# cmake -DFILES=... -DFOLDERS=... -P CheckIncludes.cmake fails if one of the files includes a header
# of the project from outside those folders.
cmake_minimum_required(VERSION 3.20)
foreach(file IN LISTS FILES)
  file(STRINGS ${file} lines REGEX "^#include \"(compiler|dialects|runtime)/")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "\"(.*)/" _ "${line}")
    if(NOT CMAKE_MATCH_1 IN_LIST FOLDERS)
      message(FATAL_ERROR "${file} has ${line}, but its library does not use ${CMAKE_MATCH_1}")
    endif()
  endforeach()
endforeach()
