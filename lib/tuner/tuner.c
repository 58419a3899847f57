#include "tuner/tuner.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/format.h"
#include "support/numbers.h"
#include "support/spelling.h"

enum { BUDGET_SECONDS = 5, TIMEOUT_SECONDS = 10, MOST_SECONDS = 1000000, MOST_JOBS = 1024 };

// One core is left to enqueue the timed work.
static int spare_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (int)max64(CPU_COUNT(&cores) - 1, 1) : 1;
}

shunt_status_t shunt_tuner_create(shunt_options_t options, shunt_tuner_t *out_tuner) {
  *out_tuner = malloc(sizeof **out_tuner);
  if (!*out_tuner)
    return status_out_of_memory();
  **out_tuner = (Tuner){options_or_defaults(options), BUDGET_SECONDS, TIMEOUT_SECONDS,
                        .shard_count = 1, .jobs = spare_cores()};
  return NULL;
}

void shunt_tuner_destroy(shunt_tuner_t tuner) {
  if (tuner)
    arena_release(&tuner->arena);
  free(tuner);
}

static bool read_seconds(const char *text, double least, double *out_seconds) {
  char *end;
  double seconds = format_read_number(text, &end);
  bool valid =
      end > text && (!*end || strcmp(end, "s") == 0) && seconds >= least && seconds <= MOST_SECONDS;
  if (valid)
    *out_seconds = seconds;
  return valid;
}

static bool set_budget(Tuner *tuner, const char *text) {
  return read_seconds(text, 0, &tuner->budget_seconds);
}

static bool set_timeout(Tuner *tuner, const char *text) {
  return read_seconds(text, 0.1, &tuner->timeout_seconds);
}

static bool set_search(Tuner *tuner, const char *text) {
  bool listed = strcasecmp(text, "listed") == 0;
  if (!listed && strcasecmp(text, "near") != 0)
    return false;
  tuner->listed_only = listed;
  return true;
}

// N/N is 0/N, so that an array of jobs may count from 0 or from 1.
static bool set_shard(Tuner *tuner, const char *text) {
  char *end;
  long shard = strtol(text, &end, 10);
  long count = end > text && *end == '/' ? strtol(end + 1, &end, 10) : 0;
  if (*end || count < 1 || count > INT_MAX || shard < 0 || shard > count)
    return false;
  tuner->shard = (int)(shard % count);
  tuner->shard_count = (int)count;
  return true;
}

static bool set_jobs(Tuner *tuner, const char *text) {
  char *end;
  long jobs = strtol(text, &end, 10);
  if (*end || jobs < 1 || jobs > MOST_JOBS)
    return false;
  tuner->jobs = (int)jobs;
  return true;
}

static bool set_turns(Tuner *tuner, const char *text) {
  if (strlen(text) >= sizeof tuner->turns_path)
    return false;
  snprintf(tuner->turns_path, sizeof tuner->turns_path, "%s", text);
  return true;
}

static const struct {
  const char *name, *takes;
  bool (*set)(Tuner *tuner, const char *text);
} settings[] = {
    {"budget", "seconds, or 0 for no limit", set_budget},
    {"timeout", "seconds, from 0.1 up", set_timeout},
    {"search", "near or listed", set_search},
    {"shard", "I/N with I from 0 to N, as in 2/8", set_shard},
    {"jobs", "a whole number from 1 to 1024", set_jobs},
    {"turns", "the path of a file", set_turns},
};

shunt_status_t shunt_tuner_set(shunt_tuner_t tuner, const char *name, const char *value) {
  if (!tuner || !name || !value)
    return FAILURE(USAGE, "a setting takes a tuner, a name and a value, none of them NULL");
  Suggestion nearest = {.typed = name};
  for (int i = 0; i < COUNT_OF(settings); i++) {
    if (strcasecmp(name, settings[i].name) == 0)
      return settings[i].set(tuner, value) ? NULL
                                           : FAILURE(USAGE, "%s takes %s, not '%s'",
                                                     settings[i].name, settings[i].takes, value);
    suggestion_offer(&nearest, settings[i].name);
  }
  return nearest.best
             ? FAILURE(USAGE, "a tuner has no setting '%s'; did you mean '%s'?", name, nearest.best)
             : FAILURE(USAGE, "a tuner has no setting '%s'", name);
}

typedef struct Adding {
  Tuner *tuner;
  ProgramText text;
} Adding;

static shunt_status_t keep_program(Arena *arena, void *context) {
  const Adding *adding = context;
  const ProgramText *text = &adding->text;
  PUSH(arena, &adding->tuner->programs,
       (ProgramText){arena_string(arena, text->name), arena_copy(arena, text->bytes, text->size),
                     text->size});
  return NULL;
}

shunt_status_t shunt_tuner_add_program(shunt_tuner_t tuner, const char *name, const void *source,
                                       size_t size) {
  if (!tuner || !name || (!source && size))
    return FAILURE(USAGE, "adding a program takes a tuner, a name and a source, none of them NULL");
  return arena_guard(&tuner->arena, keep_program, &(Adding){tuner, {name, source, size}});
}

void shunt_tuner_observe(shunt_tuner_t tuner, shunt_tuner_observer_fn *observer, void *context) {
  tuner->observer = observer;
  tuner->observer_context = context;
}

void tuner_tell(const Tuner *tuner, shunt_tuner_event_t event, const char *text) {
  if (tuner->observer)
    tuner->observer(tuner->observer_context, event, text);
}
