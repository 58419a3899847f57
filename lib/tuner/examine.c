#include "tuner/examine.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/clock.h"
#include "tuner/channel.h"
#include "tuner/estimate.h"

enum {
  SLOWEST_SHARE = 20, // A run may take this many times what the model says, beside the timeout.
  LOAD_SECONDS = 120, // A vendor's library may come from a cold disk.
  WARM_UP_RUNS = 2,
};

static void begin_risk(const Examiner *examiner, const Trial *trial, double extra_seconds) {
  TuningRecord record = trial->record;
  record.verdict = VERDICT_HANG;
  Text line = {.arena = expr_arena(trial->subject->problem->pool)};
  tuning_print(&line, &record);
  channel_send(examiner->channel,
               (Message){MESSAGE_RISK,
                         .allowed_seconds = examiner->tuner->timeout_seconds + extra_seconds,
                         .spent_seconds = seconds_now() - examiner->started},
               text_string(&line));
}

// A lack of memory is the moment's, not the candidate's.
static shunt_status_t end_risk(Examiner *examiner, shunt_status_t status) {
  examiner->faulted = status && shunt_status_code(status) != SHUNT_OUT_OF_MEMORY;
  if (!examiner->faulted)
    channel_send(examiner->channel, (Message){.kind = MESSAGE_SAFE}, "");
  return status;
}

// Waiting for a turn counts neither as a hang nor against the budget.
static shunt_status_t begin_turn(Examiner *examiner, const Trial *trial, double extra_seconds) {
  double asked = seconds_now();
  while (examiner->turns >= 0 && lockf(examiner->turns, F_LOCK, 0) != 0)
    if (errno != EINTR)
      return FAILURE(IO, "cannot lock '%s': %s", examiner->tuner->turns_path, strerror(errno));
  examiner->started += seconds_now() - asked;
  begin_risk(examiner, trial, extra_seconds);
  return NULL;
}

static shunt_status_t end_turn(Examiner *examiner, shunt_status_t status) {
  status = end_risk(examiner, status);
  if (!examiner->faulted && examiner->turns >= 0 && lockf(examiner->turns, F_ULOCK, 0) != 0)
    return status ? status : FAILURE(IO, "cannot unlock '%s'", examiner->tuner->turns_path);
  return status;
}

static double seconds_for(const Trial *trial, int runs) {
  return runs * SLOWEST_SHARE * trial_predicted_us(trial) / 1e6;
}

static shunt_status_t load(Examiner *examiner, const Trial *trial,
                           shunt_executable_t *out_executable) {
  begin_risk(examiner, trial, LOAD_SECONDS);
  return end_risk(examiner, trial_load(trial, examiner->bench.device, out_executable));
}

static shunt_status_t run_afresh(Examiner *examiner, const Trial *trial,
                                 shunt_executable_t executable, int junk) {
  TRY(bench_reset(&examiner->bench, shunt_executable_workspace_bytes(executable), junk));
  // A library loads its kernels in the first call.
  double loading = trial->candidate.route == ROUTE_LIBRARY ? LOAD_SECONDS : 0;
  TRY(begin_turn(examiner, trial, seconds_for(trial, 1) + loading));
  return end_turn(examiner, bench_run(&examiner->bench, executable));
}

static shunt_status_t try_spread(Examiner *examiner, const Trial *trial,
                                 shunt_executable_t executable, Spread spread,
                                 double *out_not_finite) {
  examiner->spread = spread;
  TRY(bench_draw_inputs(&examiner->bench, spread));
  TRY(run_afresh(examiner, trial, executable, 0));
  return bench_expect_outputs(&examiner->bench, out_not_finite);
}

// A NaN checks nothing, and near an overflow two right results may differ without bound.
static shunt_status_t find_inputs(Examiner *examiner, const Trial *trial,
                                  shunt_executable_t executable, bool *out_telling) {
  Spread first = inputs_first_spread(trial->subject->problem), best = first;
  double least = 1, not_finite;
  for (int i = 0; i < SPREAD_COUNT && least > 0; i++) {
    TRY(try_spread(examiner, trial, executable, (first + i) % SPREAD_COUNT, &not_finite));
    if (not_finite < least) {
      least = not_finite;
      best = examiner->spread;
    }
  }
  *out_telling = least <= 0.75;
  return examiner->spread == best ? NULL : try_spread(examiner, trial, executable, best, &least);
}

shunt_status_t examine_reference(Examiner *examiner, const Trial *trial, bool *out_telling) {
  shunt_executable_t executable;
  TRY(load(examiner, trial, &executable));
  shunt_status_t status = find_inputs(examiner, trial, executable, out_telling);
  if (!examiner->faulted)
    shunt_executable_destroy(executable);
  return status;
}

// A candidate that is wrong may have written over the inputs.
static shunt_status_t condemn(Examiner *examiner, Trial *trial, Verdict verdict,
                              const char *detail) {
  trial->record.verdict = verdict;
  trial->record.detail = detail;
  return bench_draw_inputs(&examiner->bench, examiner->spread);
}

// The batches of timed runs lie between the checked ones, which part them in time. Each checked
// run finds other junk in the workspace.
static shunt_status_t check_and_time(Examiner *examiner, Trial *trial,
                                     shunt_executable_t executable) {
  static const int junk[] = {0xff, 0x00, 0x5a};
  const Bench *bench = &examiner->bench;
  bool must_repeat = !trial->candidate.schedule.unrepeatable;
  int runs = estimate_batch_runs(trial_predicted_us(trial));
  double times[2 * MOST_BATCH_RUNS];
  Digest first, digest;
  for (int round = 0;; round++) {
    Refusal mismatch = NULL;
    TRY(run_afresh(examiner, trial, executable, junk[round]));
    TRY(bench_inspect(bench, &digest, round && must_repeat ? NULL : &mismatch));
    if (mismatch)
      return condemn(examiner, trial, VERDICT_WRONG, mismatch);
    if (!round)
      first = digest;
    if (must_repeat && memcmp(&first, &digest, sizeof digest) != 0)
      return condemn(examiner, trial, VERDICT_UNREPEATABLE,
                     "two runs on the same inputs gave different bits");
    if (round == 2)
      break;
    TRY(begin_turn(examiner, trial, seconds_for(trial, runs + WARM_UP_RUNS)));
    TRY(end_turn(examiner, bench_time(bench, executable, runs, times + round * runs)));
  }
  Estimate estimate = estimate_of(times, runs);
  trial->record.us = estimate.us;
  trial->record.noise_us = estimate.noise_us;
  return NULL;
}

shunt_status_t examine_candidate(Examiner *examiner, Trial *trial) {
  shunt_executable_t executable;
  TRY(load(examiner, trial, &executable));
  shunt_status_t status = check_and_time(examiner, trial, executable);
  if (!examiner->faulted)
    shunt_executable_destroy(executable);
  return status;
}
