// RUN: ringsmith-opt "%s" --mlir-print-op-generic | ringsmith-opt | ringsmith-opt | FileCheck "%s"

// CHECK-DAG: #modarith.arithmetic<u32 max 65521 near, "shoup", "barrett-dq">
// CHECK-DAG: #modarith.arithmetic<f64 max 97, "fma", "fma">
// CHECK-DAG: #modarith.arithmetic<u64 max 18446744069414584321, "goldilocks", "goldilocks">
func.func private @moduli(
    !modarith.modulus<#modarith.arithmetic<u32 max 65521 near, "shoup", "barrett-dq">>,
    !modarith.modulus<#modarith.arithmetic<f64 max 97, "fma", "fma">>,
    !modarith.modulus<#modarith.arithmetic<u64 max 18446744069414584321, "goldilocks", "goldilocks">>)

// CHECK: @exact_bounds(!modarith.word, !modarith.word<20.0>, !modarith.word<0.00390625>)
func.func private @exact_bounds(!modarith.word, !modarith.word<20.0>, !modarith.word<0.00390625>)

// CHECK: @bounds_round_up(!modarith.word<1.00390625>)
func.func private @bounds_round_up(!modarith.word<1.0001>)
