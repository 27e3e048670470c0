cmake_minimum_required(VERSION 3.20)
project(Server LANGUAGES C)

set(EXPORTED "" CACHE PATH "The folder that `ringsmith export` wrote")
include(${EXPORTED}/score.cmake)

add_executable(server server.c)
target_link_libraries(server PRIVATE score_program Ringsmith::interop)
