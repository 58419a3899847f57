// RUN: shunt-opt %s --target=h100 --split-input-file --explain \
// RUN:   | FileCheck %s --implicit-check-not="the pin at"
// RUN: shunt-opt %s --target=h100 --split-input-file | shunt-opt --split-input-file --explain \
// RUN:   | FileCheck %s --check-prefix=AGAIN
// RUN: shunt-opt %s --target=h100 --split-input-file | not grep shunt.watched

// AGAIN-COUNT-6: the pin at

// A product without terms is a constant.
func.func @main(%a: tensor<8x0xf32>, %b: tensor<0x8xf32>) -> tensor<8x8xf32> {
  // CHECK: the pin at {{.*}}lost_pins.mlir:[[@LINE+1]]:8
  %0 = stablehlo.dot %a, %b {shunt.route = "library"} : (tensor<8x0xf32>, tensor<0x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}

// -----

func.func @main(%a: tensor<0xf32>) -> tensor<0xf32> {
  // CHECK: the pin at {{.*}}lost_pins.mlir:[[@LINE+1]]:8
  %0 = stablehlo.tanh %a {shunt.route = "loop"} : tensor<0xf32>
  return %0 : tensor<0xf32>
}

// -----

// Only the pin of the op that nothing needs is lost.
func.func @main(%a: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK: the pin at {{.*}}lost_pins.mlir:[[@LINE+1]]:8
  %0 = stablehlo.sine %a {shunt.route = "loop"} : tensor<8xf32>
  %1 = stablehlo.tanh %a {shunt.route = "loop"} : tensor<8xf32>
  %2 = stablehlo.negate %1 {shunt.route = "loop"} : tensor<8xf32>
  return %2 : tensor<8xf32>
}

// -----

// A branch that is never taken.
func.func @main(%a: tensor<8xf32>) -> tensor<8xf32> {
  %no = stablehlo.constant dense<false> : tensor<i1>
  %0 = "stablehlo.if"(%no) ({
    // CHECK: the pin at {{.*}}lost_pins.mlir:[[@LINE+1]]:10
    %1 = stablehlo.sine %a {shunt.route = "loop"} : tensor<8xf32>
    stablehlo.return %1 : tensor<8xf32>
  }, {
    %1 = stablehlo.tanh %a {shunt.route = "loop"} : tensor<8xf32>
    stablehlo.return %1 : tensor<8xf32>
  }) : (tensor<i1>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

// A call's pin moves to the op that does its work, and replaces that op's own.
func.func private @f(%a: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK: the pin at {{.*}}lost_pins.mlir:[[@LINE+1]]:8
  %0 = stablehlo.tanh %a {shunt.route = "tiled"} : tensor<8xf32>
  return %0 : tensor<8xf32>
}
func.func @main(%a: tensor<8xf32>) -> tensor<8xf32> {
  %0 = call @f(%a) {shunt.route = "loop"} : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

// Nothing of the result is read.
func.func @main(%a: tensor<8xf32>) -> tensor<0xf32> {
  // CHECK: the pin at {{.*}}lost_pins.mlir:[[@LINE+1]]:8
  %0 = stablehlo.tanh %a {shunt.route = "loop"} : tensor<8xf32>
  %1 = stablehlo.slice %0 [0:0] : (tensor<8xf32>) -> tensor<0xf32>
  return %1 : tensor<0xf32>
}
