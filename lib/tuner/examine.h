// Running a compiled candidate: as the reference, or to check and time it.
#pragma once

#include "tuner/bench.h"
#include "tuner/trial.h"

typedef struct Examiner {
  const Tuner *tuner;
  int channel;
  int turns;      // The file whose lock is the right to use the GPU, or -1.
  double started; // When the problem's budget began.
  Bench bench;
  Spread spread;
  bool faulted; // The failure in hand is a candidate's, and the device may be unusable.
} Examiner;

// Draws inputs, and takes the trial's results as right. `out_telling` is false if no inputs were
// found for which they are mostly finite.
shunt_status_t examine_reference(Examiner *examiner, const Trial *trial, bool *out_telling);

// Fills in the outcome of the trial's record.
shunt_status_t examine_candidate(Examiner *examiner, Trial *trial);
