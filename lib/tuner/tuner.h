// What a tuner was asked to do.
#pragma once

#include <limits.h>

#include "compiler/options.h"
#include "shunt/tuner.h"

typedef struct ProgramText {
  const char *name, *bytes;
  size_t size;
} ProgramText;

typedef struct shunt_tuner {
  const Options *options;
  double budget_seconds, timeout_seconds;
  bool listed_only;
  int shard, shard_count, jobs;
  char turns_path[PATH_MAX]; // Empty if the GPU is this tuner's alone.
  shunt_tuner_observer_fn *observer;
  void *observer_context;
  LIST(ProgramText) programs;
  Arena arena;
} Tuner;

void tuner_tell(const Tuner *tuner, shunt_tuner_event_t event, const char *text);
