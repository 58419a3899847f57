// RUN: shunt-opt %s --split-input-file --target=h100 --route=tiled --emit=asm | FileCheck %s

// A result that is larger than L2 is the first to leave it.
// CHECK: cp.async.bulk.tensor.2d.global.shared::cta.tile.bulk_group.L2::cache_hint [
func.func @main(%a: tensor<8192x64xbf16>, %b: tensor<64x8192xbf16>) -> tensor<8192x8192xbf16> {
  %0 = stablehlo.dot %a, %b : (tensor<8192x64xbf16>, tensor<64x8192xbf16>) -> tensor<8192x8192xbf16>
  return %0 : tensor<8192x8192xbf16>
}

// -----

// One that fits stays for the next kernel.
// CHECK: cp.async.bulk.tensor.2d.global.shared::cta.tile.bulk_group [
func.func @main(%a: tensor<2048x64xbf16>, %b: tensor<64x2048xbf16>) -> tensor<2048x2048xbf16> {
  %0 = stablehlo.dot %a, %b : (tensor<2048x64xbf16>, tensor<64x2048xbf16>) -> tensor<2048x2048xbf16>
  return %0 : tensor<2048x2048xbf16>
}

// -----

// So is such an operand, if each part of it is fetched only once.
// CHECK: cp.async.bulk.tensor.2d.shared::cta.global.tile.mbarrier::complete_tx::bytes.L2::cache_hint [
func.func @main(%a: tensor<8x2048xbf16>, %b: tensor<16384x2048xbf16>) -> tensor<8x16384xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<8x2048xbf16>, tensor<16384x2048xbf16>) -> tensor<8x16384xbf16>
  return %0 : tensor<8x16384xbf16>
}

// -----

// CHECK: .target
// CHECK-NOT: bytes.L2::cache_hint
func.func @main(%a: tensor<2048x2048xbf16>, %b: tensor<16384x2048xbf16>) -> tensor<2048x16384xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<2048x2048xbf16>, tensor<16384x2048xbf16>) -> tensor<2048x16384xbf16>
  return %0 : tensor<2048x16384xbf16>
}

// -----

// Four batches share each of these matrices.
// CHECK: .target
// CHECK-NOT: bytes.L2::cache_hint
func.func @main(%a: tensor<16x8x2048xbf16>, %b: tensor<4x4096x2048xbf16>) -> tensor<16x8x4096xbf16> {
  %0 = stablehlo.broadcast_in_dim %b, dims = [0, 2, 3] : (tensor<4x4096x2048xbf16>) -> tensor<4x4x4096x2048xbf16>
  %1 = stablehlo.reshape %0 : (tensor<4x4x4096x2048xbf16>) -> tensor<16x4096x2048xbf16>
  %2 = stablehlo.dot_general %a, %1, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (tensor<16x8x2048xbf16>, tensor<16x4096x2048xbf16>) -> tensor<16x8x4096xbf16>
  return %2 : tensor<16x8x4096xbf16>
}
