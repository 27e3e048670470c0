// DEFINE: %{refuse} = not ringsmith-opt "%s" --schedule=- --tile-select-arithmetic

// RUN: echo '{"arithmetic": {"word": "f64"}}' | %{refuse} 2>&1 | FileCheck "%s" -DCHOICE="word f64"
// RUN: echo '{"arithmetic": {"word": "u32"}}' | %{refuse} 2>&1 | FileCheck "%s" -DCHOICE="word u32"
// RUN: echo '{"arithmetic": {"constants": "shoup3"}}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" -DCHOICE="constants shoup3"
// RUN: echo '{"arithmetic": {"word": "u64", "products": "barrett-dq"}}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" -DCHOICE="word u64, products barrett-dq"
// CHECK: "arithmetic" ([[CHOICE]]) cannot hold the modulus 4611686018425815041 of 62 bits

// RUN: echo '{"arithmetic": {"word": "f64"}}' | %{refuse} --target=x86-64 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=ABSENT
// ABSENT: the schedule's "arithmetic" (word f64) does not exist on the target x86-64

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [4611686018425815041], roots = [1]>

tile.program "main" on #basis passes [4] {
^bb0:
}
