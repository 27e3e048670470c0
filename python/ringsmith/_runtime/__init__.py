"""The binding of the C runtime: bundles, their operands, and arrays that stay on a device."""
