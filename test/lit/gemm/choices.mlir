// RUN: shunt-opt %s --split-input-file --target=sm_90 --route=tiled | FileCheck %s

// A short M goes to the instruction's flexible side.
// CHECK: shunt.config = {{.*}}swap = 1 {{.*}}tile_m = 16
func.func @main(%a: tensor<9x2048xbf16>, %b: tensor<12288x2048xbf16>) -> tensor<9x12288xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<9x2048xbf16>, tensor<12288x2048xbf16>) -> tensor<9x12288xbf16>
  return %0 : tensor<9x12288xbf16>
}

// -----

// Few tiles and a long K split it.
// CHECK: shunt.config = {{.*}}split_k = {{[1-9][0-9]+}} :
func.func @main(%a: tensor<128x90000xbf16>, %b: tensor<192x90000xbf16>) -> tensor<128x192xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<128x90000xbf16>, tensor<192x90000xbf16>) -> tensor<128x192xbf16>
  return %0 : tensor<128x192xbf16>
}

// -----

// Large operands with unaligned rows are copied first.
// CHECK: shunt.config = {{.*}}copy_lhs = 1 : i64, copy_rhs = 1
func.func @main(%a: tensor<3000x3001xbf16>, %b: tensor<3000x3001xbf16>) -> tensor<3000x3000xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<3000x3001xbf16>, tensor<3000x3001xbf16>) -> tensor<3000x3000xbf16>
  return %0 : tensor<3000x3000xbf16>
}

// -----

// Small ones are not worth a launch.
// CHECK: shunt.config = {{.*}}copy_lhs = 0 : i64, copy_rhs = 0
func.func @main(%a: tensor<40x33xbf16>, %b: tensor<24x33xbf16>) -> tensor<40x24xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<40x33xbf16>, tensor<24x33xbf16>) -> tensor<40x24xbf16>
  return %0 : tensor<40x24xbf16>
}

// -----

// With a short K, two teams hide each other's stores.
// CHECK: shunt.config = {{.*}}teams = 2
func.func @main(%a: tensor<8192x512xbf16>, %b: tensor<20001x512xbf16>) -> tensor<8192x20001xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<8192x512xbf16>, tensor<20001x512xbf16>) -> tensor<8192x20001xbf16>
  return %0 : tensor<8192x20001xbf16>
}

// -----

// 272 tiles leave 8 for a third wave, so those are split.
// CHECK: shunt.config = {{.*}}split_k = 8 {{.*}}tail = 8 {{.*}}tile_m = 128 : i64, tile_n = 256
func.func @main(%a: tensor<2048x16384xbf16>, %b: tensor<4352x16384xbf16>) -> tensor<2048x4352xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<2048x16384xbf16>, tensor<4352x16384xbf16>) -> tensor<2048x4352xbf16>
  return %0 : tensor<2048x4352xbf16>
}

// -----

// 12 by 11 tiles are one for each of the 132 compute units.
// CHECK: shunt.config = {{.*}}tile_m = 128 : i64, tile_n = 144
func.func @main(%a: tensor<1536x4096xbf16>, %b: tensor<1536x4096xbf16>) -> tensor<1536x1536xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<1536x4096xbf16>, tensor<1536x4096xbf16>) -> tensor<1536x1536xbf16>
  return %0 : tensor<1536x1536xbf16>
}

// -----

// An operand that lies along N keeps to whole cache lines.
// CHECK: shunt.config = {{.*}}tile_n = {{64|128|192|256}} :
func.func @main(%a: tensor<1536x4096xbf16>, %b: tensor<4096x1536xbf16>) -> tensor<1536x1536xbf16> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<1536x4096xbf16>, tensor<4096x1536xbf16>) -> tensor<1536x1536xbf16>
  return %0 : tensor<1536x1536xbf16>
}
