// Timing a program's candidates on a GPU, and keeping tuning files. The option `tuning` of
// compiler.h plans with such a file.
#ifndef SHUNT_TUNER_H
#define SHUNT_TUNER_H

#include "shunt/compiler.h"

typedef struct shunt_tuner *shunt_tuner_t;

// The programs are planned with `options`, which outlive the tuner. Destroying NULL does nothing.
SHUNT_API shunt_status_t shunt_tuner_create(shunt_options_t options, shunt_tuner_t *out_tuner);
SHUNT_API void shunt_tuner_destroy(shunt_tuner_t tuner);

//   budget    seconds for each problem, or 0 for no limit; 5 by default
//   search    near: the promising candidates of the planner's list, then the best one's neighbours
//             listed: the whole list, and no neighbours
//   shard     I/N: only the Ith of N shares of the problems, counted from 0 or from 1
//   jobs      how many candidates compile at once; by default one for each core but one
//   timeout   seconds past its expected time after which a candidate counts as hung; 10 by default
//   turns     a lock file, through which the tuners that name it take turns on one GPU
//
// An unknown name or value is SHUNT_USAGE.
SHUNT_API shunt_status_t shunt_tuner_set(shunt_tuner_t tuner, const char *name, const char *value);

// Takes what shunt_module_parse takes, and keeps its own copy.
SHUNT_API shunt_status_t shunt_tuner_add_program(shunt_tuner_t tuner, const char *name,
                                                 const void *source, size_t size);

typedef enum shunt_tuner_event {
  SHUNT_TUNER_PROBLEM = 0,   // Work on a problem starts.
  SHUNT_TUNER_CANDIDATE = 1, // A record is in the file.
  SHUNT_TUNER_CHOICE = 2,    // What a plan will now do with the problem.
  SHUNT_TUNER_NOTE = 3,
} shunt_tuner_event_t;

// Called on the thread that called the tuner. `text` is for a person, and lasts for the call.
typedef void shunt_tuner_observer_fn(void *context, shunt_tuner_event_t event, const char *text);
SHUNT_API void shunt_tuner_observe(shunt_tuner_t tuner, shunt_tuner_observer_fn *observer,
                                   void *context);

typedef shunt_status_t shunt_device_opener_fn(void *context, shunt_device_t *out_device);

// Times what the file at `path` has no record of, and appends each record as it is finished.
//
// The work is done in a forked process, which is replaced when a candidate faults or hangs. Each
// such process calls `open`, or takes the first GPU if that is NULL. A GPU's driver does not
// survive a fork, so the calling process must not have used a GPU, nor be compiling on another
// thread.
SHUNT_API shunt_status_t shunt_tuner_run(shunt_tuner_t tuner, const char *path,
                                         shunt_device_opener_fn *open, void *context);

// The rest need no GPU. A record can be found stale only if one of the programs has its problem.

// Adds the records of `sources` to the file at `path`, sorts it, and keeps one record of each
// candidate. The file changes at once or not at all, and tuners may go on appending to it.
SHUNT_API shunt_status_t shunt_tuner_merge(shunt_tuner_t tuner, const char *path, int source_count,
                                           const char *const *sources, bool drop_stale);

// The file's records for a person, fastest first. Release the text with free.
SHUNT_API shunt_status_t shunt_tuner_list(shunt_tuner_t tuner, const char *path, char **out_text);

#endif
