// Whole runs of the tuner, on a rigged GPU.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"
#include "support/elements.h"
#include "testing.h"

static void count_record(void *count, shunt_tuner_event_t event, const char *text) {
  (void)text;
  *(int *)count += event == SHUNT_TUNER_CANDIDATE;
}

static shunt_tuner_t tuner_for(const char *source, const char *name, const char *value) {
  shunt_tuner_t tuner;
  assert_ok(shunt_tuner_create(NULL, &tuner));
  assert_ok(shunt_tuner_set(tuner, "budget", "0"));
  assert_ok(shunt_tuner_set(tuner, "jobs", "2"));
  if (name)
    assert_ok(shunt_tuner_set(tuner, name, value));
  assert_ok(shunt_tuner_add_program(tuner, "program.mlir", source, strlen(source)));
  return tuner;
}

// Returns how many records it added, and destroys the tuner.
static int run(shunt_tuner_t tuner, Rig rig) {
  int added = 0;
  shunt_tuner_observe(tuner, count_record, &added);
  assert_ok(shunt_tuner_run(tuner, "file", rig_open, &rig));
  shunt_tuner_destroy(tuner);
  return added;
}

static int count_verdicts(Verdict verdict) {
  RecordList records = rig_records("file");
  int count = 0;
  for (int i = 0; i < records.count; i++)
    count += records.items[i].verdict == verdict;
  return count;
}

static const char *tuned_map(void) {
  return EXPLAIN(rig_map, "target", "mi300x", "tuning", "file");
}

static const Rig two_warps_win = {.fast_threads = 128, .fast_us = 50};

TEST(a_neighbour_that_the_planner_does_not_list_wins_and_is_not_timed_again) {
  assert_true(run(tuner_for(rig_map, NULL, NULL), two_warps_win) > 2);
  assert_contains(tuned_map(), "why measured 50.0 us, against 100.0 us for the untuned choice");
  assert_contains(tuned_map(), "of 128 threads");
  assert_int_equal(run(tuner_for(rig_map, NULL, NULL), two_warps_win), 0);

  // As if that candidate were new.
  char *text = (char *)rig_read("file"), *line = strstr(text, "50.00 +-");
  while (line[-1] != '\n')
    line--;
  *line = '#';
  rig_write("file", text);
  assert_int_equal(run(tuner_for(rig_map, NULL, NULL), two_warps_win), 1);
}

static void expect_flaw_to_lose(Flaw flaw, Verdict verdict) {
  Rig rig = {.flawed_threads = 128, flaw};
  run(tuner_for(rig_map, "timeout", flaw == FLAW_HANG ? "1" : "60"), rig);
  assert_int_equal(count_verdicts(verdict), 1);
  RecordList records = rig_records("file");
  assert_int_equal(count_verdicts(VERDICT_GOOD), records.count - 1);
  assert_true(records.count > 3);
  assert_contains(tuned_map(), "measured 100.0 us, and no other is ahead");
  assert_contains(tuned_map(), "of 256 threads");
}

TEST(a_wrong_candidate_does_not_win) {
  expect_flaw_to_lose(FLAW_WRONG, VERDICT_WRONG);
  assert_contains(rig_read("file"), "wrong: element 4095 of result 0 is ");
}

TEST(an_unrepeatable_candidate_does_not_win) {
  expect_flaw_to_lose(FLAW_UNREPEATABLE, VERDICT_UNREPEATABLE);
}

TEST(a_fault_that_poisons_the_device_is_blamed_on_one_candidate) {
  expect_flaw_to_lose(FLAW_FAULT, VERDICT_FAULT);
  assert_contains(rig_read("file"), "fault: an illegal address was met");
}

TEST(a_crash_is_recorded_and_the_run_goes_on) {
  expect_flaw_to_lose(FLAW_CRASH, VERDICT_FAULT);
}

TEST(a_hang_is_recorded_and_the_run_goes_on) {
  expect_flaw_to_lose(FLAW_HANG, VERDICT_HANG);
}

TEST(a_wrong_untuned_choice_is_replaced) {
  run(tuner_for(rig_map, "search", "listed"), (Rig){.flawed_threads = 256, FLAW_WRONG});
  assert_contains(tuned_map(), "route loop");
  assert_contains(tuned_map(), "but the tuner found it bad (wrong)");
}

TEST(a_spent_budget_leaves_the_rest_to_the_next_run) {
  assert_int_equal(run(tuner_for(rig_map, "budget", "0.0001"), two_warps_win), 1);
  assert_contains(tuned_map(), "measured 100.0 us");
  assert_int_equal(run(tuner_for(rig_map, "budget", "0.0001"), two_warps_win), 1);
  assert_int_equal(rig_records("file").count, 2);
}

static void report_record(void *descriptor, shunt_tuner_event_t event, const char *text) {
  (void)text;
  if (event == SHUNT_TUNER_CANDIDATE && write(*(int *)descriptor, "", 1) != 1)
    _exit(1);
}

// The tuner writes a byte to `*out_reports` for each record that it calls finished.
static pid_t start_tuner(int *out_reports) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  shunt_tuner_t tuner = tuner_for(rig_map, NULL, NULL);
  shunt_tuner_observe(tuner, report_record, &ends[1]);
  pid_t child = fork();
  if (!child)
    _exit(shunt_tuner_run(tuner, "file", rig_open, (void *)&two_warps_win) != NULL);
  shunt_tuner_destroy(tuner);
  close(ends[1]);
  *out_reports = ends[0];
  return child;
}

static int count_reports(int reports) {
  int count = 0;
  for (char byte; read(reports, &byte, 1) == 1;)
    count++;
  close(reports);
  return count;
}

static int count_distinct(void) {
  RecordList records = rig_records("file");
  return tuning_settle(records.items, records.count).count;
}

TEST(kills_at_seeded_moments_lose_no_finished_record) {
  rig_write("file", "");
  uint64_t seed = 7;
  int finished = 0;
  for (int round = 0; round < 6; round++) {
    int reports;
    pid_t tuner = start_tuner(&reports);
    char byte;
    finished += round % 2 && read(reports, &byte, 1) == 1;
    usleep(random_next(&seed) % 60000);
    kill(tuner, SIGKILL);
    waitpid(tuner, NULL, 0);
    finished += count_reports(reports);
    assert_true(rig_records("file").count >= finished);
  }
  assert_true(finished >= 3);
  run(tuner_for(rig_map, NULL, NULL), two_warps_win);
  assert_int_equal(count_verdicts(VERDICT_GOOD), count_distinct());
  assert_contains(tuned_map(), "measured 50.0 us");
}

TEST(two_tuners_share_a_file_that_is_merged_meanwhile) {
  int reports[2], added = 0;
  rig_write("file", "");
  pid_t tuners[] = {start_tuner(&reports[0]), start_tuner(&reports[1])};
  shunt_tuner_t merger = tuner_for(rig_map, NULL, NULL);
  for (int i = 0; i < 2; i++) {
    int ending;
    while (!waitpid(tuners[i], &ending, WNOHANG)) {
      assert_ok(shunt_tuner_merge(merger, "file", 0, NULL, false));
      usleep(5000);
    }
    assert_int_equal(ending, 0);
    added += count_reports(reports[i]);
  }
  shunt_tuner_destroy(merger);
  assert_true(added >= count_distinct());
  assert_int_equal(run(tuner_for(rig_map, NULL, NULL), two_warps_win), 0);
}

// The wait is longer than the time after which a run counts as hung.
TEST(a_tuner_waits_for_its_turn_on_the_gpu) {
  rig_write("file", "");
  int turns = open("turns", O_WRONLY | O_CREAT, 0600), ending;
  assert_int_equal(lockf(turns, F_LOCK, 0), 0);
  shunt_tuner_t tuner = tuner_for(rig_map, "turns", "turns");
  assert_ok(shunt_tuner_set(tuner, "timeout", "1"));
  pid_t child = fork();
  if (!child)
    _exit(shunt_tuner_run(tuner, "file", rig_open, (void *)&two_warps_win) != NULL);
  shunt_tuner_destroy(tuner);
  sleep(2);
  int while_waiting = rig_records("file").count;
  close(turns);
  waitpid(child, &ending, 0);
  assert_int_equal(while_waiting, 0);
  assert_int_equal(ending, 0);
  assert_int_equal(count_verdicts(VERDICT_GOOD), rig_records("file").count);
  assert_contains(tuned_map(), "measured 50.0 us");
}

// Each of its ops is a dispatch of another kind. The logarithm needs positive inputs.
static const char every_kind[] =
    "func.func @main(%a: tensor<32x64xbf16>, %b: tensor<64x32xbf16>, %x: tensor<4x96xf32>,\n"
    "    %k: tensor<200xi32>, %t: tensor<50x8xf32>, %i: tensor<70x1xi32>, %u: tensor<70x8xf32>)\n"
    "    -> (tensor<32x32xf32>, tensor<4xf32>, tensor<200xi32>, tensor<50x8xf32>) {\n"
    "  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]\n"
    "      : (tensor<32x64xbf16>, tensor<64x32xbf16>) -> tensor<32x32xf32>\n"
    "  %z = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "  %l = stablehlo.log %x : tensor<4x96xf32>\n"
    "  %1 = stablehlo.reduce(%l init: %z) applies stablehlo.add across dimensions = [1]\n"
    "      : (tensor<4x96xf32>, tensor<f32>) -> tensor<4xf32>\n"
    "  %2 = \"stablehlo.sort\"(%k) <{dimension = 0 : i64}> ({\n"
    "  ^bb0(%p: tensor<i32>, %q: tensor<i32>):\n"
    "    %c = stablehlo.compare LT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
    "    stablehlo.return %c : tensor<i1>\n"
    "  }) : (tensor<200xi32>) -> tensor<200xi32>\n"
    "  %3 = \"stablehlo.scatter\"(%t, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<\n"
    "      update_window_dims = [1], inserted_window_dims = [0],\n"
    "      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({\n"
    "  ^bb0(%p: tensor<f32>, %q: tensor<f32>):\n"
    "    %s = stablehlo.add %p, %q : tensor<f32>\n"
    "    stablehlo.return %s : tensor<f32>\n"
    "  }) : (tensor<50x8xf32>, tensor<70x1xi32>, tensor<70x8xf32>) -> tensor<50x8xf32>\n"
    "  return %0, %1, %2, %3 : tensor<32x32xf32>, tensor<4xf32>, tensor<200xi32>, "
    "tensor<50x8xf32>\n"
    "}\n";

TEST(shards_share_out_the_distinct_problems_of_every_kind) {
  static const char *const shards[] = {"1/2", "2/2"};
  for (int i = 0; i < 2; i++) {
    shunt_tuner_t tuner = tuner_for(every_kind, "shard", shards[i]);
    assert_ok(shunt_tuner_add_program(tuner, "again.mlir", every_kind, strlen(every_kind)));
    assert_ok(shunt_tuner_set(tuner, "budget", "0.0001"));
    assert_int_equal(run(tuner, (Rig){0}), 2);
  }
  assert_int_equal(count_verdicts(VERDICT_GOOD), 4);
  assert_null(strstr(rig_read("file"), "weak"));
  const char *plan = EXPLAIN(every_kind, "target", "mi300x", "tuning", "file");
  for (int i = 0; i < 4; i++, plan++)
    assert_non_null(plan = strstr(plan, "why measured"));
}

TEST(a_result_that_starts_as_an_operand_is_reset_for_each_run) {
  static const char update[] =
      "func.func @main(%x: tensor<64x32xf32>, %u: tensor<4x32xf32>, %i: tensor<i32>)\n"
      "    -> tensor<64x32xf32> {\n"
      "  %0 = stablehlo.dynamic_update_slice %x, %u, %i, %i : (tensor<64x32xf32>,\n"
      "      tensor<4x32xf32>, tensor<i32>, tensor<i32>) -> tensor<64x32xf32>\n"
      "  return %0 : tensor<64x32xf32>\n"
      "}\n";
  int added = run(tuner_for(update, "search", "listed"), (Rig){0});
  assert_true(added >= 2);
  assert_int_equal(count_verdicts(VERDICT_GOOD), added);
  assert_null(strstr(rig_read("file"), "weak"));
}

static shunt_status_t open_emulator(void *context, shunt_device_t *out_device) {
  (void)context;
  return shunt_device_create_emulator(0, out_device);
}

TEST(the_emulator_is_never_timed) {
  shunt_tuner_t tuner = tuner_for(rig_map, NULL, NULL);
  assert_fails_with(shunt_tuner_run(tuner, "file", open_emulator, NULL), "needs a GPU");
  assert_int_not_equal(access("file", F_OK), 0);
  shunt_tuner_destroy(tuner);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_neighbour_that_the_planner_does_not_list_wins_and_is_not_timed_again),
      RIG_TEST(a_wrong_candidate_does_not_win),
      RIG_TEST(an_unrepeatable_candidate_does_not_win),
      RIG_TEST(a_fault_that_poisons_the_device_is_blamed_on_one_candidate),
      RIG_TEST(a_crash_is_recorded_and_the_run_goes_on),
      RIG_TEST(a_hang_is_recorded_and_the_run_goes_on),
      RIG_TEST(a_wrong_untuned_choice_is_replaced),
      RIG_TEST(a_spent_budget_leaves_the_rest_to_the_next_run),
      RIG_TEST(kills_at_seeded_moments_lose_no_finished_record),
      RIG_TEST(two_tuners_share_a_file_that_is_merged_meanwhile),
      RIG_TEST(a_tuner_waits_for_its_turn_on_the_gpu),
      RIG_TEST(shards_share_out_the_distinct_problems_of_every_kind),
      RIG_TEST(a_result_that_starts_as_an_operand_is_reset_for_each_run),
      RIG_TEST(the_emulator_is_never_timed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
