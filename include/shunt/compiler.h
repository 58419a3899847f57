// From a program's text to a plan, to reports on it, and to an executable.
//
// Any number of threads may compile at once, each with its own module. They may share options that
// nobody changes meanwhile.
#ifndef SHUNT_COMPILER_H
#define SHUNT_COMPILER_H

#include <stddef.h>

#include "shunt/runtime.h"

typedef struct shunt_options *shunt_options_t;
typedef struct shunt_module *shunt_module_t;

// "0.1.0".
SHUNT_API const char *shunt_version(void);

// Wherever a call takes options, NULL stands for the defaults.
SHUNT_API shunt_status_t shunt_options_create(shunt_options_t *out_options);
SHUNT_API void shunt_options_destroy(shunt_options_t options);

// Values are read in any case. The first of each list is the default, except that planned IR keeps
// what it records for an option that was never set.
//
//   target             a generation (sm_90), a product (h100), or native for the first GPU
//   route              auto | tiled | library | loop: take this route wherever it is legal
//   tuning             a file of shunt-tune's, which is read at once, or "" for none
//   determinism        run-to-run | none
//   precision          default | strict: strict forbids tf32 and fp8's fast accumulation
//   pins               keep | drop: drop forgets the routes and configs that the program names
//   rules              a rule file's path, read at once; "" for none, not even those that planned
//                      IR records
//   max-blocks         1 to 2147483647: no kernel launches more blocks; they stride over the work
//   launches           serial | overlapped: from sm_90 on, a kernel starts while the last one ends
//   shapes             8x64,64x40: the arguments' shapes, for a program with dynamic ones. An
//                      empty or missing shape leaves its argument as it is
//   bytecode           refused | trusted: MLIR's reader of bytecode can crash on a damaged file
//   audit              false | true: assemble each kernel, report its needs, fail if it spills
//   print-debuginfo    false | true: IR shows the location of every op
//   print-op-generic   false | true: IR is in MLIR's generic form
//   cache-dir          the compile cache's folder, or "" for none; by default $SHUNT_CACHE_DIR
//   cache-mib          the most that the cache may hold; by default $SHUNT_CACHE_MIB, else 1024
//
// An unknown name or value is SHUNT_USAGE, and an unknown target SHUNT_INVALID.
SHUNT_API shunt_status_t shunt_options_set(shunt_options_t options, const char *name,
                                           const char *value);

// The option `rules` from memory. `name` is what messages and reasons call the text.
SHUNT_API shunt_status_t shunt_options_set_rules(shunt_options_t options, const char *name,
                                                 const char *text, size_t size);

// Called on the compiling thread after each stage that succeeds: "parse", a pass, "codegen", ...,
// or just "cache-hit". After a pass, and only then, `module` is not NULL and may be emitted.
typedef void shunt_observer_fn(void *context, const char *stage, double seconds,
                               shunt_module_t module);
SHUNT_API void shunt_options_observe(shunt_options_t options, shunt_observer_fn *observer,
                                     void *context);

// Parses, plans and loads in one call. `name` is what messages and locations call the source.
SHUNT_API shunt_status_t shunt_compile(shunt_device_t device, const char *name, const void *source,
                                       size_t size, shunt_options_t options,
                                       shunt_executable_t *out_executable);

// The same in steps, for those who want to see the plan.

// Takes StableHLO text, linalg as text or trusted bytecode, or planned IR. It keeps its own copy.
SHUNT_API shunt_status_t shunt_module_parse(const char *name, const void *source, size_t size,
                                            shunt_options_t options, shunt_module_t *out_module);
SHUNT_API void shunt_module_destroy(shunt_module_t module);

// Whether an argument lacks a size. Planning then needs the option `shapes`, which
// shunt/function.h sets for each call.
SHUNT_API bool shunt_module_is_dynamic(shunt_module_t module);

// Runs the whole pipeline. The target is the option's, else the one that planned IR records, else
// the device's; with none of them the status is SHUNT_USAGE. `device` may be NULL. On a GPU, the
// plan calls only libraries that load there. After a failure the module is good only to destroy.
SHUNT_API shunt_status_t shunt_module_plan(shunt_module_t module, shunt_options_t options,
                                           shunt_device_t device);

// Runs a pipeline in MLIR's syntax, of Shunt's passes and upstream's:
// "builtin.module(shunt-import,cse)", or just "shunt-import,cse".
SHUNT_API shunt_status_t shunt_module_run_passes(shunt_module_t module, const char *pipeline,
                                                 shunt_options_t options);

// The generation that the module is planned for, or NULL if it is not planned.
SHUNT_API const char *shunt_module_target(shunt_module_t module);

// All but the first need a planned module.
typedef enum shunt_format {
  SHUNT_FORMAT_MLIR = 0,
  SHUNT_FORMAT_JSON = 1,    // The plan, for programs.
  SHUNT_FORMAT_EXPLAIN = 2, // The plan, for people.
  SHUNT_FORMAT_LLVM = 3,
  SHUNT_FORMAT_ASM = 4,
  SHUNT_FORMAT_ARTIFACT = 5, // For artifact.h.
} shunt_format_t;

// A NUL follows the bytes, and the size does not count it. Release them with free.
SHUNT_API shunt_status_t shunt_module_emit(shunt_module_t module, shunt_format_t format,
                                           shunt_options_t options, char **out_bytes,
                                           size_t *out_size);

// Generates the code of a planned module and loads it. The executable outlives the module.
SHUNT_API shunt_status_t shunt_module_load(shunt_module_t module, shunt_options_t options,
                                           shunt_device_t device,
                                           shunt_executable_t *out_executable);

// The generations in Shunt's table, "sm_70" first, for `index` from 0 until the result is NULL.
SHUNT_API const char *shunt_target_name(int index);

// Shunt's own passes in pipeline order, for `index` from 0 until the result is NULL.
SHUNT_API const char *shunt_pass_name(int index);
SHUNT_API const char *shunt_pass_summary(int index);

// Whether a pipeline may name it, be it Shunt's or upstream's.
SHUNT_API bool shunt_pass_exists(const char *name);

#endif
