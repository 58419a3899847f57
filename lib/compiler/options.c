#include "compiler/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "passes/import/specialize/specialize.h"
#include "runtime/device.h"
#include "support/numbers.h"
#include "support/spelling.h"

enum { MAX_WORDS = 4 };

typedef struct ChoiceWords {
  const char *name;
  const char *words[MAX_WORDS + 1];
} ChoiceWords;

static const ChoiceWords choices[CHOICE_COUNT] = {
    [CHOICE_ROUTE] = {"route",
                      {"auto", [1 + ROUTE_TILED] = "tiled", [1 + ROUTE_LIBRARY] = "library",
                       [1 + ROUTE_LOOP] = "loop"}},
    [CHOICE_DETERMINISM] = {"determinism", {"run-to-run", "none"}},
    [CHOICE_PRECISION] = {"precision", {"default", "strict"}},
    [CHOICE_LAUNCHES] = {"launches", {"serial", "overlapped"}},
    [CHOICE_PINS] = {"pins", {"keep", "drop"}},
    [CHOICE_BYTECODE] = {"bytecode", {"refused", "trusted"}},
    [CHOICE_AUDIT] = {"audit", {"false", "true"}},
    [CHOICE_PRINT_DEBUGINFO] = {"print-debuginfo", {"false", "true"}},
    [CHOICE_PRINT_OP_GENERIC] = {"print-op-generic", {"false", "true"}},
};

shunt_status_t shunt_options_create(shunt_options_t *out_options) {
  *out_options = calloc(1, sizeof **out_options);
  return *out_options ? NULL : status_out_of_memory();
}

void shunt_options_destroy(shunt_options_t options) {
  if (!options)
    return;
  free(options->shapes);
  rule_file_release(options->rules);
  tuning_file_release(options->tuning);
  free(options);
}

const char *shunt_target_name(int index) {
  Target target;
  return index >= 0 && target_at(index, &target) ? target.name : NULL;
}

const Options *options_or_defaults(shunt_options_t options) {
  static const Options defaults;
  return options ? options : &defaults;
}

static shunt_status_t set_target(Options *options, const char *name) {
  Target target = {0};
  bool native = strcasecmp(name, "native") == 0;
  if (!native)
    TRY(target_find(name, &target));
  options->native = native;
  options->target = target;
  options->names_generation = !native && !target_is_product_name(&target, name);
  return NULL;
}

static shunt_status_t set_max_blocks(Options *options, const char *value) {
  char *end;
  long long blocks = strtoll(value, &end, 10);
  if (*end || blocks < 1 || blocks > MOST_LAUNCH_BLOCKS)
    return FAILURE(USAGE, "max-blocks must be an integer from 1 to %d, not '%s'",
                   MOST_LAUNCH_BLOCKS, value);
  options->max_blocks = (int)blocks;
  return NULL;
}

static shunt_status_t set_shapes(Options *options, const char *text) {
  TRY(specialize_check_text(text));
  char *copy = strdup(text);
  if (!copy)
    return status_out_of_memory();
  free(options->shapes);
  options->shapes = copy;
  return NULL;
}

static void replace_rules(Options *options, RuleFile *rules) {
  rule_file_release(options->rules);
  options->rules = rules;
}

static shunt_status_t set_rules(Options *options, const char *path) {
  RuleFile *rules;
  TRY(rule_file_open(path, &rules));
  replace_rules(options, rules);
  return NULL;
}

shunt_status_t shunt_options_set_rules(shunt_options_t options, const char *name, const char *text,
                                       size_t size) {
  if (!options || !name || !text)
    return FAILURE(USAGE, "setting rules takes options, a name and a text, none of them NULL");
  RuleFile *rules;
  TRY(rule_file_parse(name, text, size, &rules));
  replace_rules(options, rules);
  return NULL;
}

static shunt_status_t set_tuning(Options *options, const char *path) {
  TuningFile *tuning = NULL;
  if (*path)
    TRY(tuning_file_open(path, &tuning));
  tuning_file_release(options->tuning);
  options->tuning = tuning;
  return NULL;
}

static shunt_status_t set_cache_folder(Options *options, const char *folder) {
  if (strlen(folder) >= sizeof options->cache.folder)
    return FAILURE(USAGE, "cache-dir is longer than any path");
  options->cache.has_folder = true;
  strcpy(options->cache.folder, folder);
  return NULL;
}

shunt_status_t options_read_mib(const char *name, const char *text, int64_t *out_mib) {
  char *end;
  int64_t mib = strtoll(text, &end, 10);
  if (*end || mib < 1 || mib > INT32_MAX)
    return FAILURE(USAGE, "%s takes a whole number of MiB above 0, not '%s'", name, text);
  *out_mib = mib;
  return NULL;
}

static shunt_status_t set_cache_limit(Options *options, const char *text) {
  return options_read_mib("cache-mib", text, &options->cache.limit_mib);
}

// The options whose values are not from a list.
static const struct {
  const char *name;
  shunt_status_t (*set)(Options *options, const char *value);
} setters[] = {
    {"target", set_target},          {"max-blocks", set_max_blocks}, {"shapes", set_shapes},
    {"cache-dir", set_cache_folder}, {"cache-mib", set_cache_limit}, {"rules", set_rules},
    {"tuning", set_tuning},
};

static shunt_status_t set_option(Options *options, const char *name, const char *word) {
  const char *names[CHOICE_COUNT + COUNT_OF(setters) + 1] = {0};
  for (int i = 0; i < CHOICE_COUNT + COUNT_OF(setters); i++)
    names[i] = i < CHOICE_COUNT ? choices[i].name : setters[i - CHOICE_COUNT].name;
  int choice = 0, value = 0;
  TRY(words_choose(names, "option", name, &choice));
  if (choice >= CHOICE_COUNT)
    return setters[choice - CHOICE_COUNT].set(options, word);

  TRY(words_choose(choices[choice].words, names[choice], word, &value));
  options->is_set[choice] = true;
  options->values[choice] = value;
  return NULL;
}

shunt_status_t shunt_options_set(shunt_options_t options, const char *name, const char *value) {
  if (!options || !name || !value)
    return FAILURE(USAGE, "setting an option takes options, a name and a value, none of them NULL");
  return set_option(options, name, value);
}

void shunt_options_observe(shunt_options_t options, shunt_observer_fn *observer, void *context) {
  options->observer = observer;
  options->observer_context = context;
}

void shunt_options_select(shunt_options_t options, shunt_selector_fn *selector, void *context) {
  options->selector = (HostSelector){selector, context};
}

static shunt_status_t native_target(const Device *device, Target *out_target) {
  if (device && !device->emulated) {
    *out_target = device->target;
    return NULL;
  }
  shunt_device_t gpu;
  TRY(status_at(shunt_device_create_gpu(0, &gpu), "the target 'native' needs a GPU"));
  *out_target = gpu->target;
  shunt_device_destroy(gpu);
  return NULL;
}

static shunt_status_t choose_target(const Options *options, const Policy *recorded,
                                    const Device *device, Target *out_target) {
  Target asked = options->target;
  if (options->native)
    TRY(native_target(device, &asked));
  if (recorded && asked.name && strcmp(asked.processor, recorded->target.processor) != 0)
    return FAILURE(INVALID, "this IR is planned for %s, not %s; plan its source again",
                   target_code_name(&recorded->target), target_code_name(&asked));
  if (!recorded && !asked.name && !device)
    return FAILURE(USAGE, "no target is set; name one such as sm_90, h100 or native");

  *out_target = recorded ? recorded->target : asked.name ? asked : device->target;
  bool has_gpu = device && !device->emulated;
  if (options->tuning && !recorded && !options->native && (asked.name || !has_gpu))
    tuning_adopt_device(&options->tuning->tuning, !asked.name || options->names_generation,
                        out_target);
  if (has_gpu)
    out_target->libraries &= device->target.libraries;
  return NULL;
}

shunt_status_t options_policy(const Options *options, const Policy *recorded, shunt_device_t device,
                              Policy *out_policy) {
  *out_policy = recorded ? *recorded : (Policy){0};
  if (options->is_set[CHOICE_ROUTE]) {
    int word = options->values[CHOICE_ROUTE];
    out_policy->route_forced = word > 0;
    out_policy->route = word > 0 ? word - 1 : 0;
  }
  if (options->is_set[CHOICE_DETERMINISM])
    out_policy->allow_unrepeatable = options->values[CHOICE_DETERMINISM];
  if (options->is_set[CHOICE_PRECISION])
    out_policy->strict_precision = options->values[CHOICE_PRECISION];
  out_policy->rules = options->rules ? &options->rules->rules : NULL;
  out_policy->tuning = options->tuning ? &options->tuning->tuning : NULL;
  out_policy->selector = options->selector.function ? &options->selector : NULL;
  TRY(choose_target(options, recorded, device, &out_policy->target));
  if (options->is_set[CHOICE_LAUNCHES])
    out_policy->target.overlaps_launches = options->values[CHOICE_LAUNCHES];
  if (options->max_blocks)
    out_policy->target.launch_blocks = options->max_blocks;
  return NULL;
}
