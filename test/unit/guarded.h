// For tests that share one arena, which may be used only under a guard.
#pragma once

#include "support/arena.h"
#include "testing.h"

typedef struct GuardedRun {
  const struct CMUnitTest *tests;
  size_t count;
  int failures;
} GuardedRun;

static inline shunt_status_t run_group(Arena *arena __attribute__((unused)), void *context) {
  GuardedRun *run = context;
  run->failures = _cmocka_run_group_tests("tests", run->tests, run->count, NULL, NULL);
  return NULL;
}

static inline int run_guarded(Arena *arena, const struct CMUnitTest *tests, size_t count) {
  GuardedRun run = {tests, count, .failures = 1};
  shunt_status_destroy(arena_guard(arena, run_group, &run));
  arena_release(arena);
  return run.failures;
}

// Gives the number of failures, and releases the arena.
#define RUN_GUARDED(arena, tests) run_guarded(arena, tests, sizeof(tests) / sizeof *(tests))
