// REQUIRES: ptxas
// RUN: shunt-opt %s --split-input-file --target=h100 --route=tiled --audit | FileCheck %s

// The widest accumulators spill nothing.
// CHECK: shunt.config = {{.*}}teams = 2 {{.*}}tile_n = 208
func.func @main(%a: tensor<2048x2048xbf16>, %b: tensor<8320x2048xbf16>) -> tensor<2048x8320xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<2048x2048xbf16>, tensor<8320x2048xbf16>) -> tensor<2048x8320xbf16>
  return %0 : tensor<2048x8320xbf16>
}

// -----

// An epilogue that loads takes a narrower one.
// CHECK: shunt.config = {{.*}}teams = 2 {{.*}}tile_n = 192
func.func @main(%a: tensor<4224x1024xbf16>, %b: tensor<4608x1024xbf16>, %bias: tensor<4608xf32>) -> tensor<4224x4608xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<4224x1024xbf16>, tensor<4608x1024xbf16>) -> tensor<4224x4608xf32>
  %1 = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<4608xf32>) -> tensor<4224x4608xf32>
  %2 = stablehlo.add %0, %1 : tensor<4224x4608xf32>
  %3 = stablehlo.tanh %2 : tensor<4224x4608xf32>
  %4 = stablehlo.convert %3 : (tensor<4224x4608xf32>) -> tensor<4224x4608xbf16>
  return %4 : tensor<4224x4608xbf16>
}
