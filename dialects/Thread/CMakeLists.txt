ringsmith_dialect(Thread thread USES Tile GENERATE Attrs=attrdef Enums=enum)
