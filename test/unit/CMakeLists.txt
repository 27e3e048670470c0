add_executable(formulas-test formulas-test.cpp FloatChecks.cpp Subjects.cpp UnsignedChecks.cpp)
target_link_libraries(formulas-test PRIVATE RingsmithFormulas)
# A contracted product would skip a rounding that the formulas rely on.
target_compile_options(formulas-test PRIVATE -O2 -ffp-contract=off)
