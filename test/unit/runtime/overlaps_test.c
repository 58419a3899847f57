// Launches with more buffers than are sorted at a time, which lie in no order.
#include <stdio.h>
#include <stdlib.h>

#include "programs.h"
#include "stand_in/stand_in.h"
#include "support/clock.h"
#include "testing.h"

// The workspace follows the inputs and outputs. STEP has no factor in common with their number.
enum { MOST = 5000, BYTES = 512, STEP = 7919, DONOR = 3, EMPTY = 5 };

static const shunt_tensor_type_t full = {SHUNT_I8, 1, (const int64_t[]){BYTES}};
static const shunt_tensor_type_t empty = {SHUNT_I8, 1, (const int64_t[]){0}};

static struct {
  shunt_tensor_type_t types[MOST];
  void *inputs[MOST], *outputs[MOST], *workspace;
  char *memory;
  Donation donation;
  Program program;
  shunt_device_t device;
  shunt_executable_t executable;
} fixture;

// Each buffer touches its neighbours. The last output has a donor.
static void load(int count) {
  fixture.memory = aligned_alloc(BYTES, (2 * (size_t)count + 1) * BYTES);
  for (int64_t i = 0; i < count; i++) {
    fixture.types[i] = i == EMPTY ? empty : full;
    fixture.inputs[i] = fixture.memory + i * STEP % (2L * count) * BYTES;
    fixture.outputs[i] = fixture.memory + (count + i) * STEP % (2L * count) * BYTES;
  }
  fixture.workspace = fixture.memory + 2L * count * BYTES;
  fixture.donation = (Donation){.input = DONOR, .output = count - 1};
  fixture.program = (Program){target_named("sm_90"),
                              count,
                              count,
                              fixture.types,
                              fixture.types,
                              BYTES,
                              .donation_count = 1,
                              .donations = &fixture.donation};
  stand_in_reset();
  assert_ok(shunt_device_create_cuda(0, &fixture.device));
  assert_ok(load_program(fixture.device, &fixture.program, &fixture.executable));
}

static int unload(void **state __attribute__((unused))) {
  shunt_executable_destroy(fixture.executable);
  shunt_device_destroy(fixture.device);
  free(fixture.memory);
  return 0;
}

static shunt_status_t launch(void) {
  return shunt_executable_launch(fixture.executable, fixture.inputs, fixture.outputs,
                                 fixture.workspace, NULL);
}

static shunt_status_t launch_moved(void **buffer, void *address) {
  void *before = *buffer;
  *buffer = address;
  shunt_status_t status = launch();
  *buffer = before;
  return status;
}

TEST(buffers_may_touch_and_inputs_and_empty_ones_may_lie_anywhere) {
  load(MOST);
  assert_ok(launch());
  assert_ok(launch_moved(&fixture.inputs[0], fixture.inputs[1]));
  assert_ok(launch_moved(&fixture.outputs[EMPTY], (char *)fixture.outputs[0] + BYTES / 2));
  assert_ok(launch_moved(&fixture.inputs[EMPTY], (char *)fixture.outputs[0] + BYTES / 2));
  assert_ok(launch_moved(&fixture.outputs[MOST - 1], fixture.inputs[DONOR]));
}

TEST(an_overlap_is_found_within_a_batch_and_across_batches) {
  static const int indices[] = {0, 1, 700, 2047, 2048, 4095, 4096, MOST - 1};
  enum { COUNT = sizeof indices / sizeof *indices };
  load(MOST);
  for (int i = 0; i < COUNT; i++) {
    char message[64];
    void **output = &fixture.outputs[indices[i]];
    snprintf(message, sizeof message, "the workspace overlaps output %d", indices[i]);
    assert_fails_with(launch_moved(&fixture.workspace, *output), message);
    snprintf(message, sizeof message, "output %d overlaps input 9;", indices[i]);
    assert_fails_with(launch_moved(output, fixture.inputs[9]), message);
    for (int j = 0; j < i; j++) {
      snprintf(message, sizeof message, "output %d overlaps output %d", indices[i], indices[j]);
      assert_fails_with(launch_moved(output, fixture.outputs[indices[j]]), message);
    }
  }
  assert_fails_with(launch_moved(&fixture.workspace, fixture.inputs[MOST - 1]),
                    "the workspace overlaps input 4999");
}

TEST(half_an_overlap_is_found_from_either_side) {
  load(MOST);
  for (int side = -1; side <= 1; side += 2) {
    char *address = (char *)fixture.outputs[MOST - 1] + side * BYTES / 2;
    assert_fails_with(launch_moved(&fixture.inputs[DONOR], address), "overlaps input 3;");
  }
}

TEST(a_donor_that_is_passed_twice_is_refused) {
  load(MOST);
  fixture.outputs[MOST - 1] = fixture.inputs[DONOR];
  assert_fails_with(launch_moved(&fixture.inputs[9], fixture.inputs[DONOR]),
                    "output 4999 overlaps input 9;");
}

static double fastest_launch(void **buffer, void *address) {
  double fastest = 1e9;
  for (int round = 0; round < 5; round++) {
    double start = seconds_now();
    shunt_status_destroy(launch_moved(buffer, address));
    double seconds = seconds_now() - start;
    fastest = seconds < fastest ? seconds : fastest;
  }
  return fastest;
}

// Naming an overlap of the last two outputs does try every pair.
TEST(a_good_launch_does_not_try_every_pair) {
  load(MOST);
  void **last = &fixture.outputs[MOST - 1];
  assert_true(5 * fastest_launch(last, *last) < fastest_launch(last, last[-1]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(buffers_may_touch_and_inputs_and_empty_ones_may_lie_anywhere,
                                unload),
      cmocka_unit_test_teardown(an_overlap_is_found_within_a_batch_and_across_batches, unload),
      cmocka_unit_test_teardown(half_an_overlap_is_found_from_either_side, unload),
      cmocka_unit_test_teardown(a_donor_that_is_passed_twice_is_refused, unload),
      cmocka_unit_test_teardown(a_good_launch_does_not_try_every_pair, unload),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
