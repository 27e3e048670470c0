ringsmith_passes(WideTransforms USES Wide)
