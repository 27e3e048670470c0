ringsmith_passes(Backend USES System Wide)
set_source_files_properties(Description.cpp PROPERTIES
  COMPILE_DEFINITIONS RINGSMITH_VERSION="${PROJECT_VERSION}")
