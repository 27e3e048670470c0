ringsmith_library(CompilerSupport USES Poly Tile Thread ModArith Target)
target_precompile_headers(RingsmithCompilerSupport PRIVATE Integers.h Pass.h Program.h)
