# The rules of the arithmetic need no LLVM, so the tests of the formulas build in seconds.
ringsmith_library(Bounds SOURCES Arithmetic.cpp Arithmetic.h USES Support)
ringsmith_dialect(ModArith modarith SOURCES ModArith.cpp ModArith.h USES Bounds
  GENERATE Types=typedef Attrs=attrdef Interfaces=op-interface)
