ringsmith_library(Formulas USES Bounds)
