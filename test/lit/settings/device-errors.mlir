// DEFINE: %{refuse} = not ringsmith-compile "%s" --device="%t.json"
// DEFINE: %{chip} = "version": 1, "name": "chip", "architecture": 90

// RUN: echo '{"name": "chip", "architecture": 90}' > "%t.json"
// RUN: %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=VERSION
// VERSION: error: the device description {{.*}}: "version" must be a whole number from 1 to 1

// RUN: echo '{"version": 1, "architecture": 90}' > "%t.json"
// RUN: %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=NAME
// NAME: error: the device description {{.*}}: "name" must be a string

// RUN: echo '{"version": 1, "name": "chip", "architecture": 61}' > "%t.json"
// RUN: %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=OLD
// OLD: error: the device description {{.*}}: "architecture" must be a whole number from 70 to 999

// RUN: echo '{%{chip}, "cores": 8}' > "%t.json"
// RUN: %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=KEY
// KEY: error: the device description {{.*}}: "cores" is not one of version, name,

// RUN: echo '{%{chip}, "shared_bytes": 1024}' > "%t.json"
// RUN: %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=SHARED
// SHARED: error: the device description {{.*}}: "shared_bytes" must be a whole number from 49152

// RUN: echo '{%{chip}, "costs": {"add": 0}}' > "%t.json"
// RUN: %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=COST
// COST: error: the device description {{.*}}: "costs.add" must be a positive number

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
func.func @main(%x: !p) -> !p { return %x : !p }
