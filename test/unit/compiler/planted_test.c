// Faults planted in the LLVM IR of generated kernels, which the emulator must not let pass.
#include <stdlib.h>

#include "guarded.h"
#include "runtime/artifact/file.h"
#include "runtime/device.h"
#include "shunt/shunt.h"
#include "support/numbers.h"

enum { SEEDS = 4, MOST_BYTES = 256 << 10 };

static const char gemm[] =
    "func.func @main(%a: tensor<61x512xf16>, %b: tensor<512x64xf16>) -> tensor<61x64xf32> {\n"
    "%0 = stablehlo.dot %a, %b : (tensor<61x512xf16>, tensor<512x64xf16>) -> tensor<61x64xf32>\n"
    "return %0 : tensor<61x64xf32> }";
static const char sum[] =
    "func.func @main(%a: tensor<2x4096xi32>, %b: tensor<i32>) -> tensor<2xi32> {\n"
    "%0 = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [1]\n"
    "    : (tensor<2x4096xi32>, tensor<i32>) -> tensor<2xi32>\n"
    "return %0 : tensor<2xi32> }";
static const char fill[] =
    "func.func @main(%a: tensor<i32>, %b: tensor<i32>) -> tensor<61xi32> {\n"
    "%0 = stablehlo.broadcast_in_dim %a, dims = [] : (tensor<i32>) -> tensor<61xi32>\n"
    "return %0 : tensor<61xi32> }";

static Arena arena;

// A program for the emulator whose code is text, which a test may edit.
typedef struct Subject {
  Program program;
  char *code;
} Subject;

static Text emitted(shunt_module_t module, shunt_format_t format) {
  char *bytes;
  size_t size;
  assert_ok(shunt_module_emit(module, format, NULL, &bytes, &size));
  Text copy = {.arena = &arena};
  text_append(&copy, bytes, size);
  free(bytes);
  return copy;
}

static Subject generate(const char *source, const char *target) {
  shunt_options_t options;
  shunt_module_t module;
  assert_ok(shunt_options_create(&options));
  assert_ok(shunt_options_set(options, "target", target));
  assert_ok(shunt_options_set(options, "route", "tiled"));
  assert_ok(shunt_module_parse("in", source, strlen(source), options, &module));
  assert_ok(shunt_module_plan(module, options, NULL));
  Subject subject = {.code = emitted(module, SHUNT_FORMAT_LLVM).bytes};
  Text file = emitted(module, SHUNT_FORMAT_ARTIFACT);
  Artifact artifact;
  assert_ok(artifact_decode(&arena, file.bytes, file.length, &artifact));
  assert_ok(variant_read_program(&arena, &artifact, artifact.variants, true, &subject.program));
  shunt_module_destroy(module);
  shunt_options_destroy(options);
  return subject;
}

typedef struct Buffer {
  _Alignas(SHUNT_BUFFER_ALIGNMENT) uint16_t halves[MOST_BYTES / 2];
} Buffer;

static shunt_status_t run(Subject subject, const char *code, int seed, Buffer *out_result) {
  static const uint16_t small_f16[] = {0x3c00, 0x4000, 0xbc00, 0x4200, 0}; // Their sums are exact.
  static Buffer input;
  for (int i = 0; i < COUNT_OF(input.halves); i++)
    input.halves[i] = small_f16[hash_mix(0, i) % COUNT_OF(small_f16)];
  memset(out_result, 0, sizeof *out_result);
  subject.program.code = code;
  subject.program.code_size = strlen(code);

  shunt_device_t device;
  shunt_executable_t executable = NULL;
  assert_ok(shunt_device_create_emulator(seed, &device));
  shunt_status_t status = executable_create(device, &(Arena){0}, &subject.program, &executable);
  if (!status)
    status = shunt_executable_launch(executable, (void *[]){&input, &input}, (void *[]){out_result},
                                     NULL, NULL);
  shunt_executable_destroy(executable);
  shunt_device_destroy(device);
  return status;
}

// Each line that holds `part`, declarations aside, has `instead` from there on.
static const char *planted(Subject subject, const char *part, const char *instead) {
  Text code = {.arena = &arena};
  const char *rest = subject.code;
  for (const char *found; (found = strstr(rest, part)); rest = strchr(found, '\n'))
    text_print(&code, "%.*s%s", (int)(found - rest), rest, instead);
  assert_ptr_not_equal(rest, subject.code);
  text_print(&code, "%s", rest);
  return text_string(&code);
}

// By a fault or a wrong result, where the kernel as it was generated has neither.
static void assert_caught(Subject subject, const char *part, const char *instead) {
  static Buffer right, result;
  assert_ok(run(subject, subject.code, 0, &right));
  const char *code = planted(subject, part, instead);
  for (int seed = 0; seed < SEEDS; seed++) {
    shunt_status_t status = run(subject, code, seed, &result);
    bool faults = shunt_status_code(status) == SHUNT_DEVICE_FAULT;
    if (!faults)
      assert_ok(status);
    shunt_status_destroy(status);
    if (faults || memcmp(&right, &result, sizeof right) != 0)
      return;
  }
  fail_msg("no seed shows the loss of '%s'", part);
}

TEST(a_missing_barrier_is_caught) {
  assert_caught(generate(gemm, "sm_80"), "call void @llvm.nvvm.barrier.cta.sync", "");
  assert_caught(generate(sum, "sm_90"), "call void @llvm.nvvm.barrier.cta.sync", "");
  assert_caught(generate(gemm, "gfx942"), "call void @llvm.amdgcn.s.barrier", "");
}

TEST(a_wait_that_is_missing_or_one_group_short_is_caught) {
  Subject ampere = generate(gemm, "sm_80"), hopper = generate(gemm, "sm_90");
  static const char wait[] = "call void @llvm.nvvm.cp.async.wait.group(i32 ";
  assert_caught(ampere, wait, "");
  long pending = strtol(strstr(ampere.code, wait) + strlen(wait), NULL, 10);
  assert_caught(ampere, wait, arena_format(&arena, "%s%ld)", wait, pending + 1));
  assert_caught(hopper, "call i1 @llvm.nvvm.mbarrier.try.wait", "freeze i1 true");
  const char *unawaited = planted(hopper, "call void @llvm.nvvm.wgmma.wait_group", "");
  static Buffer result;
  assert_fails_with(run(hopper, unawaited, 0, &result), "used before a wait");
  assert_caught(hopper, "call void @llvm.nvvm.cp.async.bulk.wait.group", "");
}

TEST(a_store_one_item_past_the_end_is_a_fault) {
  static const char *const targets[] = {"sm_90", "gfx942"};
  for (int i = 0; i < COUNT_OF(targets); i++) {
    static Buffer result;
    Subject subject = generate(fill, targets[i]);
    assert_fails_with(run(subject, planted(subject, ", 61\n", ", 62"), 0, &result),
                      "thread 61 writes 4 bytes at offset 244");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_missing_barrier_is_caught),
      cmocka_unit_test(a_wait_that_is_missing_or_one_group_short_is_caught),
      cmocka_unit_test(a_store_one_item_past_the_end_is_a_fault),
  };
  return RUN_GUARDED(&arena, tests);
}
