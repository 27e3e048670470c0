cmake_minimum_required(VERSION 3.20)
project(Server LANGUAGES C)

set(PARAMETERS "" CACHE FILEPATH "The client's EncryptionParameters, as SEAL saves them")
set(CHIP sm_90 CACHE STRING "What the server will run on")

find_package(Ringsmith 0.1 CONFIG REQUIRED)
ringsmith_add_program(multiply bfv.multiply_relinearize TARGET ${CHIP} STATIC
                      OPTIONS --seal-parameters ${PARAMETERS})
ringsmith_add_program(rotate bfv.rotate TARGET ${CHIP} STATIC
                      OPTIONS --seal-parameters ${PARAMETERS} --steps 1)
ringsmith_add_program(shrink bfv.mod_switch TARGET ${CHIP} STATIC
                      OPTIONS --seal-parameters ${PARAMETERS})

add_executable(server server.c)
target_link_libraries(server PRIVATE multiply rotate shrink Ringsmith::seal_static)
