ringsmith_dialect(Tile tile USES Support GENERATE Types=typedef Attrs=attrdef Enums=enum)
