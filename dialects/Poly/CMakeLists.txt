ringsmith_dialect(Poly poly USES Support
  GENERATE Types=typedef Attrs=attrdef Interfaces=op-interface TypeInterfaces=type-interface)
