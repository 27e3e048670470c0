ringsmith_library(ConstantTime USES System)
# Unlike the passes, these loops are our own, and they run over every instruction of every compile.
target_compile_options(RingsmithConstantTime PRIVATE -O2)
