// RUN: shunt-opt %s --shunt-import --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: "shunt.sort"(%arg0)
// CHECK: arith.cmpf ogt
// CHECK: dimension = 0 : i64} : (tensor<9x4xf32>) -> tensor<2x4xf32>
func.func private @greater(%a: tensor<f32>, %b: tensor<f32>) -> tensor<i1> {
  %0 = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  stablehlo.return %0 : tensor<i1>
}
func.func @main(%x: tensor<9x4xf32>, %least: tensor<f32>) -> tensor<2x4xf32> {
  %0 = stablehlo.custom_call @ApproxTopK(%x, %least) {called_computations = [@greater], mhlo.backend_config = {reduction_dim = 0}} : (tensor<9x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

func.func @main(%x: tensor<9xf32>, %least: tensor<f32>) -> tensor<10xf32> {
  // expected-error @+1 {{the result}}
  %0 = stablehlo.custom_call @ApproxTopK(%x, %least) {mhlo.backend_config = {reduction_dim = 0}} : (tensor<9xf32>, tensor<f32>) -> tensor<10xf32>
  return %0 : tensor<10xf32>
}

// -----

func.func @main(%x: tensor<9xf32>, %least: tensor<f32>) -> tensor<2xf32> {
  // expected-error @+1 {{needs a reduction_dim below 1}}
  %0 = stablehlo.custom_call @ApproxTopK(%x, %least) {mhlo.backend_config = {reduction_dim = 1}} : (tensor<9xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<9xf32>, %least: tensor<f32>) -> tensor<2xf32> {
  // expected-error @+1 {{called_computations must name a function}}
  %0 = stablehlo.custom_call @ApproxTopK(%x, %least) {mhlo.backend_config = {reduction_dim = 0}} : (tensor<9xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<9xf32>, %least: tensor<f32>) -> tensor<2xf32> {
  // expected-error @+1 {{@main calls itself}}
  %0 = stablehlo.custom_call @ApproxTopK(%x, %least) {called_computations = [@main], mhlo.backend_config = {reduction_dim = 0}} : (tensor<9xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
