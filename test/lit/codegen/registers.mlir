// REQUIRES: ptxas
// RUN: shunt-opt %s --split-input-file --target=h100 --route=tiled --audit --emit=asm | FileCheck %s

// The fetching warps keep their registers where they have many boxes to ask for.
// CHECK: setmaxnreg.dec.sync.aligned.u32 40
func.func @main(%a: tensor<5x8192x1456xbf16>, %b: tensor<5x8192x2824xbf16>) -> tensor<5x1456x2824xbf16> {
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [1] x [1]
      {shunt.config = {tile_m = 256, tile_n = 128, warps = 8, teams = 1, split_k = 2, tail = 30}}
      : (tensor<5x8192x1456xbf16>, tensor<5x8192x2824xbf16>) -> tensor<5x1456x2824xbf16>
  return %0 : tensor<5x1456x2824xbf16>
}

// -----

// They give them up to a long epilogue.
// CHECK: setmaxnreg.inc.sync.aligned.u32 240
func.func @main(%x: tensor<4096x2048xbf16>, %w: tensor<2048x1024xbf16>) -> tensor<4096x1024xf32> {
  %y = stablehlo.dot %x, %w {shunt.config = {tile_m = 128, tile_n = 256, warps = 8, teams = 1}}
      : (tensor<4096x2048xbf16>, tensor<2048x1024xbf16>) -> tensor<4096x1024xf32>
  %square = stablehlo.multiply %y, %y : tensor<4096x1024xf32>
  %sum = stablehlo.add %y, %square : tensor<4096x1024xf32>
  %gate = stablehlo.tanh %sum : tensor<4096x1024xf32>
  %result = stablehlo.multiply %y, %gate : tensor<4096x1024xf32>
  return %result : tensor<4096x1024xf32>
}
