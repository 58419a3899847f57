// RUN: shunt-opt %s --split-input-file --target=sm_90 --emit=asm | FileCheck %s

// PTX's neg gives any NaN for a NaN, and top_k of the result would then take it first.
// CHECK: .entry
// CHECK-NOT: neg.{{b?f}}
// CHECK: xor.b
// CHECK-NOT: neg.{{b?f}}
// CHECK: .target
func.func @main(%a: tensor<64xbf16>, %b: tensor<64xf16>, %c: tensor<64xf32>, %d: tensor<64xf64>)
    -> (tensor<64xbf16>, tensor<64xf16>, tensor<64xf32>, tensor<64xf64>) {
  %0 = stablehlo.negate %a : tensor<64xbf16>
  %1 = stablehlo.negate %b : tensor<64xf16>
  %2 = stablehlo.negate %c : tensor<64xf32>
  %3 = stablehlo.negate %d : tensor<64xf64>
  return %0, %1, %2, %3 : tensor<64xbf16>, tensor<64xf16>, tensor<64xf32>, tensor<64xf64>
}

// -----

// Arithmetic keeps the instruction, which the assembler folds into it.
// CHECK: .entry {{.*}}map
// CHECK: neg.f32
func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = stablehlo.negate %x : tensor<64xf32>
  %1 = stablehlo.sqrt %0 : tensor<64xf32>
  return %1 : tensor<64xf32>
}
