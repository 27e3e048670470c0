// The emulator hears of each access and barrier, and the CPU pays for neither.
// DEFINE: %{lower} = ringsmith-opt "%s" --tile-serialize-threads --tile-lower-to-llvm
// RUN: %{lower} --target=emulator | FileCheck "%s" --check-prefixes=CHECK,HOOK \
// RUN:   --implicit-check-not=llvm.call
// RUN: %{lower} --target=cpu | FileCheck "%s" --implicit-check-not=llvm.call

// HOOK: llvm.call {{.*}} -> !llvm.ptr
// CHECK: llvm.store
// HOOK: llvm.call {{.*}} -> ()
thread.kernel @kernel threads 32 attributes {sharedBytes = 128} {
  %id = thread.id
  thread.write shared %id + 0, %id : i32, i32
  thread.barrier block
}
