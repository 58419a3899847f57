// RUN: mlir-opt %s --emit-bytecode -o %t
// RUN: not shunt-opt %t --target=sm_90 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: shunt-run %t --bytecode=trusted --device=emulator | FileCheck %s

// REFUSED: this is MLIR bytecode, {{.*}} or --bytecode=trusted
// CHECK: result 0: {{.*}}4xf32
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.abs ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
