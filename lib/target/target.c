#include "target/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/numbers.h"
#include "support/phrases.h"
#include "support/spelling.h"
#include "support/text.h"
#include "target/names.h"

enum {
  TURING = FEATURE_APPROX_TANH,
  AMPERE = TURING | FEATURE_MMA_SYNC | FEATURE_ASYNC_COPY | FEATURE_BF16,
  ADA = AMPERE | FEATURE_MMA_FP8,
  BULK = ADA | FEATURE_TMA | FEATURE_CLUSTERS,
  CDNA2 = FEATURE_MFMA | FEATURE_MFMA_EARLY,
  CDNA3 = FEATURE_MFMA | FEATURE_MFMA_K32 | FEATURE_MMA_FNUZ,
  CDNA4 = FEATURE_MFMA | FEATURE_MFMA_K32 | FEATURE_MFMA_WIDE | FEATURE_MMA_FP8 | FEATURE_BF16,
  RDNA3 = FEATURE_WMMA,
  RDNA4 = FEATURE_WMMA_PACKED | FEATURE_MMA_FP8,
};

typedef struct Generation {
  const char *name, *processor;
  Vendor vendor;
  uint32_t features;
  int lanes, block_shared_kib, unit_shared_kib, unit_threads, unit_registers_k;
} Generation;

typedef struct Product {
  const char *name, *generation;
  int compute_units, l2_mib;
  double terabytes, matrix_teraflops, f32_teraflops, f64_teraflops; // A second.
} Product;

// clang-format off
static const Generation generations[] = {
    {"sm_70",   "sm_70",   VENDOR_NVIDIA, 0,                              32,  96,  96, 2048,  64},
    {"sm_75",   "sm_75",   VENDOR_NVIDIA, TURING,                         32,  64,  64, 1024,  64},
    {"sm_80",   "sm_80",   VENDOR_NVIDIA, AMPERE,                         32, 163, 164, 2048,  64},
    {"sm_86",   "sm_86",   VENDOR_NVIDIA, AMPERE,                         32,  99, 100, 1536,  64},
    {"sm_89",   "sm_89",   VENDOR_NVIDIA, ADA,                            32,  99, 100, 1536,  64},
    {"sm_90",   "sm_90a",  VENDOR_NVIDIA, BULK | FEATURE_WGMMA,           32, 227, 228, 2048,  64},
    {"sm_100",  "sm_100",  VENDOR_NVIDIA, BULK | FEATURE_TCGEN05,         32, 227, 228, 2048,  64},
    {"sm_103",  "sm_103",  VENDOR_NVIDIA, BULK | FEATURE_TCGEN05,         32, 227, 228, 2048,  64},
    {"sm_120",  "sm_120",  VENDOR_NVIDIA, BULK,                           32,  99, 100, 1536,  64},
    {"gfx90a",  "gfx90a",  VENDOR_AMD,    CDNA2,                          64,  64,  64, 2048, 128},
    {"gfx942",  "gfx942",  VENDOR_AMD,    CDNA3,                          64,  64,  64, 2048, 128},
    {"gfx950",  "gfx950",  VENDOR_AMD,    CDNA4,                          64, 160, 160, 2048, 128},
    {"gfx1100", "gfx1100", VENDOR_AMD,    RDNA3,                          32,  64,  64, 1024,  96},
    {"gfx1201", "gfx1201", VENDOR_AMD,    RDNA4,                          32,  64,  64, 1024,  96},
};

// A generation's name stands for its first product here. The H100's rates are measured; the others
// are the published ones, less what the H100 loses against its own. An MI250X is two GPUs, and
// its row is one of them.
static const Product products[] = {
    {"v100",      "sm_70",    80,  6, 0.84,  102, 15.7,  7.8},
    {"t4",        "sm_75",    40,  4, 0.30,   53,  8.1,  0.25},
    {"a100",      "sm_80",   108, 40, 1.90,  256, 19.5,  9.7},
    {"a30",       "sm_80",    56, 24, 0.87,  135, 10.3,  5.2},
    {"a100-40gb", "sm_80",   108, 40, 1.46,  256, 19.5,  9.7},
    {"a10",       "sm_86",    72,  6, 0.56,  102, 31.2,  0.49},
    {"a10g",      "sm_86",    80,  6, 0.56,   57, 35.0, 0.55},
    {"a40",       "sm_86",    84,  6, 0.65,  123, 37.4, 0.58},
    {"rtxa6000",  "sm_86",    84,  6, 0.72,  127, 38.7,  0.6},
    {"rtx3090",   "sm_86",    82,  6, 0.88,   58, 35.6, 0.56},
    {"l40s",      "sm_89",   142, 96, 0.81,  297, 91.6,  1.4},
    {"l4",        "sm_89",    58, 48, 0.28,   99, 30.3,  0.47},
    {"l40",       "sm_89",   142, 96, 0.81,  148, 90.5,  1.4},
    {"rtx4090",   "sm_89",   128, 72, 0.95,  135, 82.6,  1.3},
    {"h100",      "sm_90",   132, 50, 3.15,  810, 67.0, 33.5},
    {"h200",      "sm_90",   132, 60, 4.50,  810, 67.0, 33.5},
    {"h100-pcie", "sm_90",   114, 50, 1.88,  620, 51.2, 25.6},
    {"h100-nvl",  "sm_90",   132, 50, 3.67,  685, 60.0, 30.0},
    {"h200-nvl",  "sm_90",   132, 60, 4.50,  685, 60.0, 30.0},
    {"gh200",     "sm_90",   132, 60, 3.76,  810, 67.0, 33.5},
    {"h20",       "sm_90",    78, 60, 3.76,  121, 44.0,  1.0},
    {"b200",      "sm_100",  148, 126, 7.2, 1845, 75.0, 37.0},
    {"gb200",     "sm_100",  152, 126, 7.50, 2050, 80.0, 40.0},
    {"b300",      "sm_103",  148, 126, 7.2, 1845, 75.0,  1.2},
    {"rtx5090",   "sm_120",  170, 96, 1.68,  172, 104.8, 1.6},
    {"rtx5080",   "sm_120",   84, 64, 0.90,   92, 56.3, 0.88},
    {"mi210",     "gfx90a",  104,  8, 1.50,  148, 22.6, 22.6},
    {"mi250x",    "gfx90a",  110,  8, 1.54,  157, 23.9, 23.9},
    {"mi300x",    "gfx942",  304, 32, 4.98, 1072, 163.4, 81.7},
    {"mi300a",    "gfx942",  228, 24, 4.98,  804, 122.6, 61.3},
    {"mi325x",    "gfx942",  304, 32, 5.64, 1072, 163.4, 81.7},
    {"mi355x",    "gfx950",  256, 32, 7.52, 2050, 157.3, 78.6},
    {"mi350x",    "gfx950",  256, 32, 7.52, 1890, 144.2, 72.1},
    {"rx7900xtx", "gfx1100",  96,  6, 0.90,  101, 61.4,  1.0},
    {"rx9070xt",  "gfx1201",  64,  8, 0.60,  160, 48.7,  0.76},
};

// AMD GPUs with the instructions of a row above.
static const struct {
  const char *processor, *generation;
} relatives[] = {
    {"gfx1101", "gfx1100"}, {"gfx1102", "gfx1100"}, {"gfx1103", "gfx1100"}, {"gfx1150", "gfx1100"},
    {"gfx1151", "gfx1100"}, {"gfx1152", "gfx1100"}, {"gfx1153", "gfx1100"}, {"gfx1200", "gfx1201"},
};
// clang-format on

// NVIDIA GPUs between the rows, which run an earlier row's PTX.
static const int capabilities_between[] = {72, 87, 88, 101, 110};

const char *target_library_name(Library library) {
  static const char *const names[] = {"cublaslt", "rocblas", "cub", "rocprim"};
  return floor_log2(library) < COUNT_OF(names) ? names[floor_log2(library)] : NULL;
}

static Target describe(const Product *product) {
  const Generation *generation = generations;
  while (strcmp(generation->name, product->generation) != 0)
    generation++;
  return (Target){
      .name = generation->name,
      .product = product->name,
      .processor = generation->processor,
      .vendor = generation->vendor,
      .features = generation->features,
      .libraries = generation->vendor == VENDOR_NVIDIA ? LIBRARY_CUBLASLT | LIBRARY_CUB
                                                       : LIBRARY_ROCBLAS | LIBRARY_ROCPRIM,
      .lanes = generation->lanes,
      .block_shared_bytes = generation->block_shared_kib << 10,
      .unit_shared_bytes = generation->unit_shared_kib << 10,
      .reserved_shared_bytes = generation->vendor == VENDOR_NVIDIA ? 1024 : 0,
      .unit_threads = generation->unit_threads,
      .unit_registers = generation->unit_registers_k << 10,
      .compute_units = product->compute_units,
      .l2_bytes = (int64_t)product->l2_mib << 20,
      .launch_blocks = MOST_LAUNCH_BLOCKS,
      // ROCm's dispatch packet counts threads, not blocks, in 32 bits.
      .launch_threads = generation->vendor == VENDOR_AMD ? UINT32_MAX : INT64_MAX,
      .memory_rate = product->terabytes * 1e6,
      .matrix_rate = product->matrix_teraflops * 1e6,
      .f32_rate = product->f32_teraflops * 1e6,
      .f64_rate = product->f64_teraflops * 1e6,
  };
}

bool target_is_product_name(const Target *target, const char *name) {
  return names_mean_product(name, target->product);
}

// For a variant that the table lacks, "RTX 3090 Ti": the longest product whose name starts it.
static const char *product_within(Arena *arena, const char *name) {
  const char *longest = NULL;
  size_t size = strlen(name) + 1;
  char *reduced = NEW_ARRAY(arena, char, size);
  for (int i = 0; i < COUNT_OF(products); i++) {
    const char *product = products[i].name;
    size_t letters = strlen(product) - (strchr(product, '-') != NULL);
    if (!names_reduce(name, product, reduced, size) || strlen(reduced) < letters)
      continue;
    reduced[letters] = 0;
    if (names_equal(reduced, product) && (!longest || strlen(product) > strlen(longest)))
      longest = product;
  }
  return longest;
}

// For a model number alone: "4090", "A6000".
static const char *product_ending_in(const char *name) {
  enum { SHORTEST = 4 };
  size_t length = strlen(name);
  for (int i = 0; length >= SHORTEST && i < COUNT_OF(products); i++) {
    const char *product = products[i].name;
    if (length < strlen(product) && strcasecmp(product + strlen(product) - length, name) == 0)
      return product;
  }
  return NULL;
}

static shunt_status_t unknown_target(Arena *arena, void *name) {
  Text known = {.arena = arena};
  size_t size = strlen(name) + 1;
  char *bare = NEW_ARRAY(arena, char, size);
  names_reduce(name, "", bare, size);
  Suggestion nearest = {.typed = strchr(name, ' ') && *bare ? bare : name};
  for (int i = 0; i < COUNT_OF(generations); i++) {
    text_print(&known, "%s ", generations[i].name);
    suggestion_offer(&nearest, generations[i].name);
  }
  for (int i = 0; i < COUNT_OF(products); i++) {
    text_print(&known, "%s ", products[i].name);
    suggestion_offer(&nearest, products[i].name);
  }
  const char *related = product_within(arena, name);
  if (!related)
    related = product_ending_in(bare);
  if (related && (!nearest.best || nearest.distance > 1))
    nearest.best = related;
  return FAILURE(INVALID, "unknown target '%s'%s; the targets are %sand native", (const char *)name,
                 phrase_suggestion(arena, &nearest), text_string(&known));
}

static bool find_listed(const char *name, Target *out_target) {
  for (int i = 0; i < COUNT_OF(products); i++) {
    Target target = describe(&products[i]);
    if (names_equal(name, target.name) || names_equal(name, target.product) ||
        names_equal(name, target.processor)) {
      *out_target = target;
      return true;
    }
  }
  return false;
}

static bool find_described(const char *name, Target *out_target) {
  for (int i = 0; i < COUNT_OF(products); i++) {
    if (names_mean_product(name, products[i].name)) {
      *out_target = describe(&products[i]);
      return true;
    }
  }
  return false;
}

static bool find_relative(const char *name, Target *out_target) {
  for (int i = 0; i < COUNT_OF(relatives); i++) {
    if (names_equal(name, relatives[i].processor) &&
        find_listed(relatives[i].generation, out_target)) {
      out_target->processor = relatives[i].processor;
      snprintf(out_target->unlisted, sizeof out_target->unlisted, "%s", out_target->processor);
      return true;
    }
  }
  return false;
}

bool target_runs_on_capability(const Target *target, int capability) {
  if (target->vendor != VENDOR_NVIDIA)
    return false;
  char *suffix;
  long needed = strtol(target->processor + strlen("sm_"), &suffix, 10);
  return *suffix ? capability == needed : capability >= needed;
}

// 130 for "sm_130", or 0.
static int capability_of(const char *name) {
  enum { MOST_CAPABILITY = 999 };
  const char *digits = name + strcspn(name, "0123456789");
  long capability = strtol(digits, NULL, 10);
  char spelled[sizeof "sm_-9223372036854775808"];
  snprintf(spelled, sizeof spelled, "sm_%ld", capability);
  return capability <= MOST_CAPABILITY && names_equal(name, spelled) ? (int)capability : 0;
}

static bool find_older(int capability, Target *out_target) {
  bool found = false;
  Target target;
  for (int i = 0; target_at(i, &target); i++) {
    if (target_runs_on_capability(&target, capability)) {
      snprintf(target.unlisted, sizeof target.unlisted, "sm_%d", capability);
      *out_target = target;
      found = true;
    }
  }
  return found;
}

bool target_for_gpu(const char *name, Target *out_target) {
  return find_listed(name, out_target) || find_relative(name, out_target) ||
         find_older(capability_of(name), out_target);
}

// Any other number between the table's, or one far past them, is more likely a slip: sm_91, sm_900.
static bool may_exist(int capability) {
  for (int i = 0; i < COUNT_OF(capabilities_between); i++)
    if (capability == capabilities_between[i])
      return true;
  int newest = 0;
  for (int i = 0; i < COUNT_OF(generations); i++)
    newest = (int)max64(newest, capability_of(generations[i].name));
  return capability > newest && capability < 2 * newest;
}

static bool find_named(const char *name, Target *out_target) {
  int capability = capability_of(name);
  return find_listed(name, out_target) || find_relative(name, out_target) ||
         (may_exist(capability) && find_older(capability, out_target));
}

// The length of a name without what compilers add to choose a variant of its code: the letter of
// "sm_100a" and "sm_120f", or the settings of "gfx942:sramecc+:xnack-". Shunt's code suits them
// all.
static size_t bare_length(const char *name) {
  static const char *const settings[] = {":sramecc+", ":sramecc-", ":xnack+", ":xnack-"};
  size_t length = strcspn(name, ":");
  if (strncasecmp(name, "gfx", 3) != 0) {
    bool lettered = strncasecmp(name, "sm", 2) == 0 && strchr("afAF", name[strlen(name) - 1]);
    return strlen(name) - lettered;
  }
  const char *rest = name + length;
  for (int round = 0; round < 2; round++)
    for (int i = 0; i < COUNT_OF(settings); i++)
      rest += strncasecmp(rest, settings[i], strlen(settings[i])) ? 0 : strlen(settings[i]);
  return *rest ? strlen(name) : length;
}

shunt_status_t target_find(const char *name, Target *out_target) {
  enum { LONGEST_NAME = 31, FIRST_LETTERED = 100 };
  char bare[LONGEST_NAME + 1];
  snprintf(bare, sizeof bare, "%.*s", (int)min64((int64_t)bare_length(name), LONGEST_NAME), name);
  bool has_variants = !capability_of(bare) || capability_of(bare) >= FIRST_LETTERED;
  if (find_named(name, out_target) || (has_variants && find_named(bare, out_target)) ||
      find_described(name, out_target))
    return NULL;
  return arena_scope(unknown_target, (void *)name);
}

bool target_at(int index, Target *out_target) {
  for (int i = 0; index < COUNT_OF(generations) && i < COUNT_OF(products); i++) {
    if (strcmp(products[i].generation, generations[index].name) == 0) {
      *out_target = describe(&products[i]);
      return true;
    }
  }
  return false;
}
