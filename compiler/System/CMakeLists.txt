ringsmith_library(System)
