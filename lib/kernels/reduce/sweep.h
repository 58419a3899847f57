// A reduction as its kernels take it: numbered rows, and reducers in passes over each row.
#pragma once

#include "kernels/config.h"
#include "kernels/reduce/reducer.h"
#include "kernels/schedule.h"

enum {
  REDUCE_MOST_PARTITION = 1 << 30,
  REDUCE_MERGED_AT_ONCE = 1 << 14, // Partitions' states, in one round of 1,024 threads.
};

typedef struct Sweep {
  Problem problem;   // Over REDUCE_ROW and REDUCE_ITEM.
  Expr lead;         // The load that brings most bytes, or NULL. Accesses are shaped to suit it.
  bool lies_across;  // Its neighbours in memory are in different rows.
  int64_t partition; // Items of a row for one block, or one cluster.

  LIST(Reducer) reducers;
  int parameter_count, pass_count;
  bool ordered; // Some combiner does not commute.
} Sweep;

// A `partition` of 0 is the whole row. With `online`, passes are saved where that can be done.
Refusal sweep_of(const Problem *problem, int64_t partition, bool online, Sweep *out_sweep);

int64_t sweep_parts(const Sweep *sweep);
Expr sweep_origin(const Sweep *sweep); // Where partition REDUCE_PART starts.
bool sweep_writes_items(const Sweep *sweep);

// Where the lead's row starts in memory, if the row is contiguous. Else NULL.
Expr sweep_row_start(const Sweep *sweep);

// Whether the config gives a block or cluster its whole row at once, so that passes share loads.
bool reduce_holds_rows(const Problem *problem, const TiledReduceConfig *config);

// Adds the kernel that makes all passes and writes all outputs.
Refusal sweep_add_kernel(Schedule *schedule, KernelJob job, const Sweep *sweep,
                         const TiledReduceConfig *config);
