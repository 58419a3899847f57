// The reader's places, origins and messages. test/lit/syntax has the spelling of each form.
#include <mlir-c/RegisterEverything.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guarded.h"
#include "passes/ir/diagnostics.h"
#include "passes/ir/location.h"
#include "passes/ir/query.h"
#include "passes/syntax/parse.h"
#include "support/text.h"

static Arena arena;
static MlirContext context;
static MlirModule module;

// A program whose second line is `line`.
#define PROGRAM(line) "func.func @main(%x: tensor<4xf32>, %s: tensor<f32>) {\n" line "\nreturn\n}"
#define ABS "%0 = stablehlo.abs %x : tensor<4xf32>"

static shunt_status_t read_source(Source source) {
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  return syntax_parse(&arena, context, source, &module);
}

static shunt_status_t read_bytes(const char *bytes, size_t size) {
  return read_source((Source){"model.mlir", bytes, size, 1, .is_trusted = true});
}

static shunt_status_t read_text(const char *text) {
  return read_bytes(text, strlen(text));
}

#define READ_LITERAL(bytes) read_bytes(bytes, sizeof(bytes) - 1)

static MlirOperation first_op(void) {
  return mlirBlockGetFirstOperation(op_body(mlirBlockGetFirstOperation(mlirModuleGetBody(module))));
}

static MlirLocation first_location(const char *text) {
  assert_ok(read_text(text));
  return mlirOperationGetLocation(first_op());
}

static const char *place(const char *text) {
  return location_text(&arena, first_location(text));
}

static const char *origin(const char *text) {
  return location_origin(&arena, first_location(text));
}

static void assert_error(const char *text, const char *message) {
  assert_fails_with(read_text(text), message);
  assert_true(mlirModuleIsNull(module));
}

TEST(nothing_is_read_past_a_text_that_fails_a_limit) {
  static const char text[] = "#a = 99999999999 : i1474976710656";
  size_t page = sysconf(_SC_PAGESIZE), size = sizeof text - 1;
  char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
  assert_fails_with(read_bytes(memcpy(pages + page - size, text, size), size), "model.mlir:1:");
  munmap(pages, 2 * page);
}

TEST(an_op_is_placed_at_its_name) {
  assert_string_equal(place(PROGRAM(ABS)), "model.mlir:2:6");
  assert_string_equal(place(PROGRAM(ABS " loc(\"other.py\":9:1)")), "model.mlir:2:6");
  assert_string_equal(place(PROGRAM(" %0 = math.absf %x : tensor<4xf32> loc(\"other.py\":9:1)")),
                      "model.mlir:2:7");
}

TEST(lines_count_from_the_first_line_of_a_part) {
  assert_ok(
      read_source((Source){"model.mlir", PROGRAM(ABS), strlen(PROGRAM(ABS)), .first_line = 40}));
  assert_string_equal(location_text(&arena, mlirOperationGetLocation(first_op())),
                      "model.mlir:41:6");
}

TEST(a_file_from_windows_has_the_same_places) {
  assert_string_equal(place("\xEF\xBB\xBF// größe\r\nfunc.func @main(%x: tensor<4xf32>) {\r\n"
                            "\t%0 = stablehlo.abs\t%x :\r\ntensor<4xf32>\r\nreturn\r\n} // end"),
                      "model.mlir:3:7");
}

TEST(the_origin_is_the_name_and_the_innermost_frame) {
  assert_null(origin(PROGRAM(ABS)));
  assert_string_equal(origin(PROGRAM(ABS " loc(\"jit(gr\\C3\\B6ße)/abs\")")), "jit(größe)/abs");
  assert_string_equal(origin(PROGRAM(ABS " loc(\"net.py\":9:0)")), "net.py:9");
  assert_string_equal(origin(PROGRAM(ABS " loc(\"jit(f)/abs\"(callsite(\"f\"(\"net.py\":9:4 to :8)"
                                         " at \"<module>\"(\"run.py\":2:0))))")),
                      "jit(f)/abs at net.py:9");
}

TEST(an_inlined_op_keeps_its_own_line) {
  MlirLocation caller = first_location("\n\n" PROGRAM(ABS));
  MlirLocation inlined = mlirLocationCallSiteGet(first_location(PROGRAM(ABS)), caller);
  assert_string_equal(location_text(&arena, inlined), "model.mlir:2:6");
}

TEST(an_unknown_place_is_left_out_of_a_failure) {
  MlirLocation unknown = mlirLocationUnknownGet(context);
  assert_string_equal(location_text(&arena, unknown), "<unknown>");
  shunt_status_t status = failure_at(&arena, unknown, SHUNT_INVALID, "%d%% wrong", 100);
  assert_string_equal(shunt_status_message(status), "100% wrong");
  shunt_status_destroy(status);
}

TEST(a_location_that_doubles_at_each_level_is_not_searched_whole) {
  MlirLocation location = mlirLocationUnknownGet(context);
  for (int i = 0; i < 100; i++)
    location = mlirLocationCallSiteGet(location, location);
  assert_string_equal(location_text(&arena, location), "<unknown>");
}

TEST(a_later_verification_names_the_place) {
  assert_ok(read_text(PROGRAM("%0 = math.absf %x : tensor<4xf32> loc(\"net.py\":9:0)")));
  MlirOperation top = mlirModuleGetOperation(module);
  assert_ok(diagnosed_verify(&arena, top, SHUNT_INTERNAL));
  mlirValueSetType(op_result(first_op(), 0), mlirF32TypeGet(context));
  assert_fails_with(diagnosed_verify(&arena, top, SHUNT_INTERNAL), "model.mlir:2:6: 'math.absf'");
}

TEST(a_mistake_in_a_pretty_op_names_what_was_expected) {
  assert_error(PROGRAM("%0 = stablehlo.transpose %x, dim = [0] : tensor<4xf32>"),
               "model.mlir:2:30: expected 'dims' in stablehlo.transpose, found 'dim'");
  assert_error(PROGRAM("%0 = stablehlo.reverse %x, dims = [0.5] : tensor<4xf32>"),
               "model.mlir:2:36: expected an integer");
  assert_error(PROGRAM("%0 = stablehlo.abs %x"), "model.mlir:2:22: expected ':'");
  assert_error(PROGRAM("%0 = stablehlo.add %x, %x : (tensor<4xf32>) -> tensor<4xf32>"),
               "model.mlir:2:6: stablehlo.add has 2 operands but 1 operand type");
  assert_error(PROGRAM("%0 = stablehlo.abs %x : tensor<4xf32"),
               "model.mlir:2:31: this '<' is never closed");
  assert_error(PROGRAM(ABS " loc(\"abs)"), "model.mlir:2:43: this string is not closed");
}

TEST(errors_of_mlir_have_their_original_columns) {
  assert_error(PROGRAM("%0 = stablehlo.add %x, %y : tensor<4xf32>"),
               "model.mlir:2:24: use of undeclared SSA value");
  assert_error(PROGRAM(ABS " %1 = math.absf %y : f32"), "model.mlir:2:54: use of undeclared");
  assert_error(PROGRAM(ABS " loc(#missing)"), "model.mlir:2:43: ");
  assert_error(PROGRAM("%0 = stablehlo.add %x, %x\n: tensor<4xf32>\n%1 = math.absf %y : f32"),
               "model.mlir:4:16: ");
  assert_error(PROGRAM("func.call @none() : () -> () loc(\"net.py\":9:0)"),
               "model.mlir:2:1: 'func.call' op 'none' does not reference a valid function");
}

TEST(a_call_in_a_region_is_checked) {
  assert_error(PROGRAM("\"stablehlo.case\"() ({ func.call @none() : () -> () }) : () -> ()"),
               "model.mlir:2:23: 'func.call' op 'none' does not reference a valid function");
  assert_error(PROGRAM("\"stablehlo.case\"() ({ func.call @main() : () -> () }) : () -> ()"),
               "model.mlir:2:23: 'func.call' op has type () -> (), but @main has (tensor<4xf32>");
}

TEST(a_program_cut_off_anywhere_is_an_error) {
  const char *text = PROGRAM("%0 = stablehlo.while(%i = %s) : tensor<f32> attributes {a = [1]}\n"
                             "cond { stablehlo.return %i : tensor<f32> loc(\"a\") } do {\n"
                             "%1 = stablehlo.reduce(%x init: %i) applies stablehlo.add across "
                             "dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>\n"
                             "stablehlo.return %1 : tensor<f32> }");
  assert_ok(read_text(text));
  for (size_t size = 1; size < strlen(text); size++)
    assert_fails_with(read_bytes(arena_copy(&arena, text, size), size), "model.mlir:");
}

static const char *nested_loops(int depth) {
  Text text = {.arena = &arena};
  for (int i = 0; i < depth; i++)
    text_print(&text, "stablehlo.while() cond {stablehlo.return} do {\n");
  for (int i = 0; i < depth; i++)
    text_print(&text, "}");
  return text_string(&text);
}

TEST(nesting_has_a_limit) {
  assert_ok(read_text(nested_loops(SHUNT_MAX_NESTING)));
  assert_error(nested_loops(50 * SHUNT_MAX_NESTING),
               "model.mlir:1001:17: brackets, operators and aliases nest more than 1000");
}

TEST(a_large_constant_arrives_whole) {
  enum { COUNT = 1 << 20 };
  Text text = {.arena = &arena};
  text_print(&text, "func.func @main() {\n%%0 = stablehlo.constant dense<\"0x");
  for (int i = 1; i < COUNT; i++)
    text_append(&text, "01", 2);
  text_print(&text, "2A\"> : tensor<%dxi8> loc(\"weights\")\nreturn\n}", COUNT);
  assert_ok(read_text(text_string(&text)));
  MlirAttribute value = op_attribute(first_op(), "value");
  assert_int_equal(mlirDenseElementsAttrGetInt8Value(value, COUNT - 1), 42);
}

TEST(a_constant_without_its_values_is_refused) {
  assert_error(PROGRAM("%0 = stablehlo.constant dense_resource<__elided__> : tensor<4xf32>"),
               "model.mlir:2:25: this constant was elided");
  assert_error(PROGRAM("%0 = arith.constant dense_resource<__elided__> : tensor<4xf32>"),
               "model.mlir:2:21: this constant was elided");
  assert_error(PROGRAM("%0 = arith.constant dense_resource<weights> : tensor<4xf32>"),
               "model.mlir:2:36: the file has no data for the resource 'weights'");
}

TEST(a_file_of_another_kind_is_named) {
  assert_fails_with(read_bytes(NULL, 0), "model.mlir: the file is empty");
  assert_error("\xEF\xBB\xBF\r\n", "model.mlir: the file is empty");
  assert_error("HloModule jit_f, entry_computation_layout={()->f32[]}", "this is XLA's HLO text");
  assert_error("{ lambda ; a:f32[4]. let b = abs a in (b,) }", "this is a jaxpr");
  assert_error("module {\nvhlo.func_v1 @main() -> () {", "model.mlir:2:1: this is a portable");
  assert_fails_with(READ_LITERAL("\x93NUMPY\1\0v\0{'descr'"),
                    "binary data (byte 0x01 at offset 6)");
  assert_error("\33[1mmodule\33[0m {}", "model.mlir:1:1: unexpected character");
  assert_fails_with(READ_LITERAL("\xFF\xFEm\0o\0d\0"), "this is UTF-16 text");
  assert_fails_with(READ_LITERAL("ML\xEFR\15\0builtin\0vhlo\0"), "this is a portable StableHLO");
  assert_fails_with(READ_LITERAL("ML\xEFR\15\0builtin\0stablehlo\0"), "is StableHLO bytecode");
  assert_fails_with(READ_LITERAL("ML\xEFR\15"), "cannot read this MLIR bytecode");
}

static void append_bytes(MlirStringRef bytes, void *text) {
  text_append(text, bytes.data, bytes.length);
}

static Text as_bytecode(const char *text) {
  MlirModule written = mlirModuleCreateParse(context, string_ref(text));
  Text bytecode = {.arena = &arena};
  mlirOperationWriteBytecode(mlirModuleGetOperation(written), append_bytes, &bytecode);
  mlirModuleDestroy(written);
  return bytecode;
}

TEST(bytecode_is_placed_at_its_file) {
  Text bytecode = as_bytecode(PROGRAM("%0 = math.absf %x : tensor<4xf32> loc(\"net.py\":9:0)"));
  assert_ok(read_bytes(bytecode.bytes, bytecode.length));
  assert_string_equal(location_text(&arena, mlirOperationGetLocation(first_op())), "model.mlir");
  assert_string_equal(location_origin(&arena, mlirOperationGetLocation(first_op())), "net.py:9");
}

TEST(bytecode_cut_off_anywhere_is_an_error) {
  Text bytecode = as_bytecode(PROGRAM("%0 = arith.constant dense<[1, 2]> : tensor<2xi32>"));
  for (size_t size = strlen("ML\xEFR"); size < bytecode.length; size++)
    assert_fails_with(read_bytes(bytecode.bytes, size), "cannot read this MLIR bytecode");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nothing_is_read_past_a_text_that_fails_a_limit),
      cmocka_unit_test(an_op_is_placed_at_its_name),
      cmocka_unit_test(lines_count_from_the_first_line_of_a_part),
      cmocka_unit_test(a_file_from_windows_has_the_same_places),
      cmocka_unit_test(the_origin_is_the_name_and_the_innermost_frame),
      cmocka_unit_test(an_inlined_op_keeps_its_own_line),
      cmocka_unit_test(an_unknown_place_is_left_out_of_a_failure),
      cmocka_unit_test(a_location_that_doubles_at_each_level_is_not_searched_whole),
      cmocka_unit_test(a_later_verification_names_the_place),
      cmocka_unit_test(a_mistake_in_a_pretty_op_names_what_was_expected),
      cmocka_unit_test(errors_of_mlir_have_their_original_columns),
      cmocka_unit_test(a_call_in_a_region_is_checked),
      cmocka_unit_test(a_program_cut_off_anywhere_is_an_error),
      cmocka_unit_test(nesting_has_a_limit),
      cmocka_unit_test(a_large_constant_arrives_whole),
      cmocka_unit_test(a_constant_without_its_values_is_refused),
      cmocka_unit_test(a_file_of_another_kind_is_named),
      cmocka_unit_test(bytecode_is_placed_at_its_file),
      cmocka_unit_test(bytecode_cut_off_anywhere_is_an_error),
  };
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  context = mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/false);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(context, true);

  int failures = RUN_GUARDED(&arena, tests);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return failures;
}
