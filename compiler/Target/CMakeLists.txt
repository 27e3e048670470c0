ringsmith_library(Target USES Formulas)
