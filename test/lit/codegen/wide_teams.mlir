// REQUIRES: ptxas
// RUN: shunt-opt %s --split-input-file --target=h100 --route=tiled --audit | FileCheck %s

// None of these spills. The widest accumulator is for a plain product.
// CHECK: shunt.config = {{.*}}teams = 2 {{.*}}tile_n = 208
func.func @main(%a: tensor<4096x2048xbf16>, %b: tensor<14336x2048xbf16>) -> tensor<4096x14336xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<4096x2048xbf16>, tensor<14336x2048xbf16>) -> tensor<4096x14336xbf16>
  return %0 : tensor<4096x14336xbf16>
}

// -----

// An epilogue that loads takes a narrower one.
// CHECK: shunt.config = {{.*}}teams = 2 {{.*}}tile_n = 192
func.func @main(%a: tensor<4224x4096xbf16>, %b: tensor<4608x4096xbf16>, %bias: tensor<4608xf32>) -> tensor<4224x4608xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<4224x4096xbf16>, tensor<4608x4096xbf16>) -> tensor<4224x4608xf32>
  %1 = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<4608xf32>) -> tensor<4224x4608xf32>
  %2 = stablehlo.add %0, %1 : tensor<4224x4608xf32>
  %3 = stablehlo.tanh %2 : tensor<4224x4608xf32>
  %4 = stablehlo.convert %3 : (tensor<4224x4608xf32>) -> tensor<4224x4608xbf16>
  return %4 : tensor<4224x4608xbf16>
}

// -----

// A long epilogue is done a chunk at a time.
// CHECK: shunt.config = {{.*}}teams = 2 {{.*}}tile_n = 192
func.func @main(%a: tensor<4224x4096xbf16>, %b: tensor<4608x4096xbf16>) -> tensor<4224x4608xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<4224x4096xbf16>, tensor<4608x4096xbf16>) -> tensor<4224x4608xbf16>
  %1 = stablehlo.negate %0 : tensor<4224x4608xbf16>
  %2 = stablehlo.exponential %1 : tensor<4224x4608xbf16>
  %one = stablehlo.constant dense<1.0> : tensor<4224x4608xbf16>
  %3 = stablehlo.add %one, %2 : tensor<4224x4608xbf16>
  %4 = stablehlo.divide %one, %3 : tensor<4224x4608xbf16>
  %5 = stablehlo.multiply %0, %4 : tensor<4224x4608xbf16>
  return %5 : tensor<4224x4608xbf16>
}
