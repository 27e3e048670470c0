ringsmith_dialect(Wide wide USES Poly GENERATE Types=typedef)
