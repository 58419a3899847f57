// The vendor's primitives. The factors are fitted to CUB on an H100, and stand for rocPRIM too.
#include <math.h>

#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"
#include "target/library_primitive.h"

enum { TILE = 4096 }; // Items that a block takes at a time.

static double memory_us(const Target *target, const Primitive *primitive, int slot) {
  return (double)primitive_slot_bytes(primitive, slot) / target->memory_rate;
}

// A segmented call gives each row to one block, which takes `row_us` however idle the GPU is.
static double rows_us(const Target *target, const Primitive *primitive, int resident,
                      double row_us) {
  return row_us * fmax(1, (double)primitive->rows / (target->compute_units * resident));
}

// For the whole GPU to spend so many nodes on each item.
static double arithmetic_us(const Target *target, const Primitive *primitive, double nodes) {
  return work_arithmetic_us(target, (double)primitive->rows * (double)primitive->length * nodes);
}

static double cost_of_reduction(const Target *target, const Primitive *primitive) {
  enum { THREADS = 256, RESIDENT = 6 };
  double nodes = primitive->kind == PRIMITIVE_ARG_REDUCE ? 30
                 : primitive->op == PRIMITIVE_ADD        ? 4
                                                         : 16;
  double stream_us = fmax(1.02 * memory_us(target, primitive, PRIMITIVE_ITEMS),
                          arithmetic_us(target, primitive, nodes));
  // A whole tile's loads go together, and those of a part of one in turn.
  int64_t last_waits = ceil_div(primitive->length % TILE, THREADS);
  if (primitive->rows == 1)
    return CUB_START_US + GAP_US +
           work_overlapped_us(stream_us, 0.5 * LATENCY_US * (double)last_waits);
  int64_t waits = primitive->length / TILE + last_waits;
  double row_us = LATENCY_US * (0.9 + 0.65 * (double)waits) +
                  (double)primitive->length / THREADS * nodes * DEPENDENT_US;
  return LATENCY_US + fmax(stream_us, rows_us(target, primitive, RESIDENT, row_us));
}

static double cost_of_prefixes(const Target *target, const Primitive *primitive) {
  double factor = primitive->rows > 1              ? 2
                  : primitive->op == PRIMITIVE_ADD ? CUB_SCAN_SLOWDOWN
                                                   : 1.6;
  return CUB_START_US + 2 * factor * memory_us(target, primitive, PRIMITIVE_ITEMS);
}

static double cost_of_radix_sort(const Target *target, const Primitive *primitive) {
  enum { RESIDENT = 2, DIGIT_BITS = 8, SEGMENTED_DIGIT_BITS = 6, NODES_A_PASS = 92 };
  int bits = primitive->end_bit - primitive->first_bit;
  double keys_us = memory_us(target, primitive, PRIMITIVE_ITEMS);
  double copy_us = 2 * (keys_us + memory_us(target, primitive, PRIMITIVE_PAYLOADS));
  if (primitive->rows > 1) {
    double row_us = LATENCY_US * (5.7 + 3.8 * (double)primitive->length / TILE);
    return (double)ceil_div(bits, SEGMENTED_DIGIT_BITS) *
           (LAUNCH_US + fmax(2.2 * copy_us, rows_us(target, primitive, RESIDENT, row_us)));
  }
  double passes = (double)ceil_div(bits, DIGIT_BITS);
  if (primitive->length <= TILE) // One block does it all.
    return passes * 2.2 * LATENCY_US;
  double pass_us =
      fmax(CUB_SORT_SLOWDOWN * copy_us, arithmetic_us(target, primitive, NODES_A_PASS));
  return 4 * LAUNCH_US + keys_us + passes * (11 * LATENCY_US + pass_us);
}

double cost_of_primitive(const Target *target, const Primitive *primitive) {
  switch (primitive->kind) {
  case PRIMITIVE_SCAN:
    return cost_of_prefixes(target, primitive);
  case PRIMITIVE_SORT:
    return cost_of_radix_sort(target, primitive);
  default:
    return cost_of_reduction(target, primitive);
  }
}
