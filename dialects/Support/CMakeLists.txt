ringsmith_library(Support)
