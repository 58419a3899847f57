// What the caller asked for, and the policy that follows from it.
#pragma once

#include <limits.h>

#include "compiler/files/rule_file.h"
#include "compiler/files/tuning_file.h"
#include "passes/plan/host_selector.h"
#include "shunt/compiler.h"

typedef enum OptionChoice {
  CHOICE_ROUTE,
  CHOICE_DETERMINISM,
  CHOICE_PRECISION,
  CHOICE_LAUNCHES,
  CHOICE_PINS,
  CHOICE_BYTECODE,
  CHOICE_AUDIT,
  CHOICE_PRINT_DEBUGINFO,
  CHOICE_PRINT_OP_GENERIC,
  CHOICE_COUNT,
} OptionChoice;

typedef struct CacheOptions {
  bool has_folder;
  char folder[PATH_MAX];
  int64_t limit_mib; // 0 unless it was set.
} CacheOptions;

// Plain data but for `shapes`, `rules` and `tuning`, which a copy only borrows.
typedef struct shunt_options {
  bool native;
  Target target;  // Its name is NULL unless one was named.
  int max_blocks; // 0 unless set.
  bool is_set[CHOICE_COUNT];
  int values[CHOICE_COUNT]; // Which of the choice's words; 0 is the default.
  char *shapes;             // The option's text, or NULL.
  RuleFile *rules;          // NULL unless the option was set.
  TuningFile *tuning;       // Or NULL.
  bool names_generation;    // The target was named so, and not as a product.
  HostSelector selector;
  shunt_observer_fn *observer;
  void *observer_context;
  CacheOptions cache;
} Options;

const Options *options_or_defaults(shunt_options_t options);

// `name` is the option's or the environment variable's.
shunt_status_t options_read_mib(const char *name, const char *text, int64_t *out_mib);

// `recorded` is the policy of planned IR. It and `device` may be NULL.
shunt_status_t options_policy(const Options *options, const Policy *recorded, shunt_device_t device,
                              Policy *out_policy);
