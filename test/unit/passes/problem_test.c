// What the reader makes of programs with one dispatch.
#include "testing.h"

#include <mlir-c/RegisterEverything.h>

#include "expr/index.h"
#include "passes/pipeline.h"
#include "passes/planned.h"
#include "passes/syntax/parse.h"

static Arena arena;
static MlirContext context;

static const Problem *problem_of(const char *text) {
  MlirModule module;
  Policy policy = {0};
  Plan plan;
  assert_ok(target_find("sm_80", &policy.target));
  assert_ok(syntax_parse(&arena, context,
                         (Source){"test.mlir", text, strlen(text), .first_line = 1}, &module));
  for (int i = 0; pipeline_pass_at(i); i++)
    assert_ok(pipeline_run_pass(&arena, pipeline_pass_at(i), module, &policy));
  assert_ok(plan_read(&arena, module, &plan));
  mlirModuleDestroy(module);
  assert_int_equal(plan.dispatches.count, 1);
  return plan.dispatches.items[0].problem;
}

#define REDUCTION(combiner)                                                                  \
  "func.func @main(%x: tensor<4x9xbf16>, %s: tensor<bf16>) -> tensor<4xbf16> {"              \
  "  %0 = stablehlo.reduce(%x init: %s) applies stablehlo." combiner " across dimensions = " \
  "[1] : (tensor<4x9xbf16>, tensor<bf16>) -> tensor<4xbf16>"                                 \
  "  return %0 : tensor<4xbf16> }"

TEST(a_narrow_sum_accumulates_in_f32_and_rounds_once) {
  const Problem *problem = problem_of(REDUCTION("add"));
  assert_int_equal(problem->reduce.folds->step[0]->type, SHUNT_F32);
  assert_string_equal(expr_text(problem->outputs[0].value), "truncf(p0)");
  assert_non_null(problem->reduce.folds->items);
}

TEST(a_narrow_product_rounds_at_every_step) {
  assert_int_equal(problem_of(REDUCTION("multiply"))->reduce.folds->step[0]->type, SHUNT_BF16);
}

#define MATMUL(k)                                                              \
  "!a = tensor<4x" k "xi8>\n !b = tensor<" k "x8xi8>\n !c = tensor<4x8xi16>\n" \
  "func.func @main(%a: !a, %b: !b, %c: !c) -> !c {"                            \
  "  %0 = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c"              \
  "  return %0 : !c }"

TEST(narrow_integers_are_summed_in_i32_and_the_start_is_added_last) {
  const Problem *problem = problem_of(MATMUL("16"));
  assert_int_equal(problem->gemm.lhs->type, SHUNT_I32);
  assert_contains(expr_text(problem->outputs[0].value), "trunci(addi(p0, extsi(b");
}

TEST(an_empty_sum_leaves_the_start_as_it_is) {
  assert_int_equal(problem_of(MATMUL("0"))->outputs[0].value->op, EXPR_LOAD);
}

TEST(a_convolution_is_a_gemm_over_overlapping_rows) {
  const Problem *problem =
      problem_of("!x = tensor<1x20x8xf32>\n !w = tensor<3x8x16xf32>\n !y = tensor<1x18x16xf32>\n"
                 "func.func @main(%x: !x, %w: !w, %y: !y) -> !y {"
                 "  %0 = linalg.conv_1d_nwc_wcf ins(%x, %w : !x, !w) outs(%y : !y) -> !y"
                 "  return %0 : !y }");
  assert_int_equal(problem->kind, PROBLEM_GEMM);
  assert_int_equal(problem->extents[AXIS_K], 24);
  View view;
  assert_true(expr_view(problem->gemm.lhs, &view));
  assert_int_equal(view.strides.along[AXIS_M], 8);
  assert_int_equal(view.strides.along[AXIS_K], 1);
}

TEST(a_transposed_result_is_written_through_its_offset) {
  const Problem *problem =
      problem_of("!a = tensor<4x2xf32>\n !b = tensor<2x8xf32>\n !c = tensor<4x8xf32>\n"
                 "func.func @main(%a: !a, %b: !b) -> tensor<8x4xf32> {"
                 "  %0 = stablehlo.dot %a, %b : (!a, !b) -> !c"
                 "  %1 = stablehlo.transpose %0, dims = [1, 0] : (!c) -> tensor<8x4xf32>"
                 "  return %1 : tensor<8x4xf32> }");
  Strides strides;
  assert_true(index_strides(problem->outputs[0].offset, &strides));
  assert_int_equal(strides.along[AXIS_M], 1);
  assert_int_equal(strides.along[AXIS_N], 4);
  assert_string_equal(expr_text(problem->outputs[0].value), "p0");
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(context, true);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_narrow_sum_accumulates_in_f32_and_rounds_once),
      cmocka_unit_test(a_narrow_product_rounds_at_every_step),
      cmocka_unit_test(narrow_integers_are_summed_in_i32_and_the_start_is_added_last),
      cmocka_unit_test(an_empty_sum_leaves_the_start_as_it_is),
      cmocka_unit_test(a_convolution_is_a_gemm_over_overlapping_rows),
      cmocka_unit_test(a_transposed_result_is_written_through_its_offset),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  mlirContextDestroy(context);
  arena_release(&arena);
  return failures;
}
