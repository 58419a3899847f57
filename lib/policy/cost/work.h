// What a step reads, writes and computes, and the time for that.
#pragma once

#include "kernels/schedule.h"
#include "policy/cost/fitted.h"

typedef struct Work {
  double bytes;   // Read or written at least once.
  double written; // The part of those that is written.
  double nodes;   // At each point.
  double loads;   // At each point.
} Work;

Work work_of(const Schedule *schedule, const Problem *problem, const Expr *values, int count);
Work work_of_outputs(const Schedule *schedule, const Problem *problem);

// For memory to move so many bytes. The last of those that are written stay in L2.
double work_memory_us(const Target *target, double bytes, double written);

// For the whole GPU to evaluate so many nodes of an expression.
double work_arithmetic_us(const Target *target, double nodes);

// Bytes a microsecond from L2 to all compute units.
double work_l2_rate(const Target *target);

// Of two things that run at the same time, and hide each other imperfectly.
double work_overlapped_us(double first, double second);
