// DEFINE: %{refuse} = not ringsmith-compile "%s"

// RUN: %{refuse} --target=sm_60 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=TARGET
// TARGET: error: the target sm_60 is not one of cpu, emulator, {{.*}}sm_70

// RUN: %{refuse} --device=h1000 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=DEVICE
// DEVICE: error: the device h1000 is neither a file nor one of v100, {{.*}}h100

// RUN: %{refuse} --target=cpu --device=h100 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=HOST
// HOST: error: a device is for a GPU target or the emulator, not for cpu

// RUN: %{refuse} --target=sm_90 --device=v100 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=OLDER
// OLDER: error: the device v100 is sm_70 and cannot run sm_90

// RUN: %{refuse} --storage=u16 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=STORAGE
// STORAGE: error: the storage is u32 or u64, not u16

// RUN: %{refuse} --target=sm_90 --checked 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=BOUNDS
// BOUNDS: error: bounds can be checked on the CPU and the emulator, not on a GPU

// RUN: %{refuse} --target=cpu --emit=ptx 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=PTX
// PTX: error: PTX needs a GPU target such as sm_90, not cpu

// RUN: %{refuse} --schedule="%t.missing" 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=FILE
// FILE: error: cannot read {{.*}}.missing: No such file or directory

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
func.func @main(%x: !p) -> !p { return %x : !p }
