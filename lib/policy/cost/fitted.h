// The cost model's constants, for an H100. test/bench/fit.py rewrites most of them from timings.
#pragma once

// A slowdown is a time over the roofline's, and a share is a part of a peak rate.

// These are read off the benchmark's workloads. Random problems are too small to show them.
static const double GEMM_SLOWDOWN = 1; // Of a tiled GEMM that waits for memory.
static const double WGMMA_SHARE = 1.045;
static const double FMA_SHARE = 0.63;
static const double FMA_REUSE = 14; // A tile that uses each operand so often has half that share.
static const double BLAS_SHARE = 0.985; // On a large aligned problem.
static const double BLAS_FMA_SHARE = 0.76;
static const double REDUCE_SLOWDOWN = 1;
static const double ROW_CLUSTER_SLOWDOWN =
    1.15; // Its blocks load nothing while they wait for each other.
static const double NARROW_SLOWDOWN = 1.7; // The same, where they hold items of under 32 bits.

// clang-format off
#define FITTED_CONSTANTS(X)                                                                         \
  X(LAUNCH_US,             1.6785)                                                                  \
  X(GAP_US,                0.8474) /* Between two steps of a dispatch. */                           \
  X(LATENCY_US,            0.6011) /* Of a load that misses L2. */                                  \
  X(NODE_OPERATIONS,       4.2575) /* For a node of an expression; an instruction counts as two. */ \
  X(L2_SHARE,              0.1773) /* L2's bytes for each f32 operation. */                         \
  X(L2_KEPT_SHARE,         0.1553) /* Of L2, for results that are not yet in memory. */             \
  X(TURN_OPERATIONS,       321.84) /* A unit's f32 operations while L1 looks up a line. */          \
  X(L2_STORE_SHARE,        0.8162) /* L2's rate of stored sectors, over memory's rate. */           \
  X(MAP_SLOWDOWN,          1.0685)                                                                  \
  X(THIN_SLOWDOWN,         1.3114) /* With one element in flight for each thread. */                \
  X(GEMM_START_US,         0.4026)                                                                  \
  X(GEMM_UNIT_DRAW,        1.4086) /* What one unit can draw from L2 alone, over its part. */       \
  X(OFF_SECTOR_SLOWDOWN,   1.4420) /* Of fetching rows that start inside a sector. */               \
  X(CLIPPED_ROW_US,        0.0028) /* For the copy engine to fill a row with zeros. */              \
  X(STAGING_NODES,         0.9210) /* For a result to pass through shared memory. */                \
  X(STORE_NODES,           5.0282) /* For a store by a thread. */                                   \
  X(STORE_BYTES,           5.9590) /* The fetched bytes that such a store is worth. */              \
  X(DRAIN_SHARE,           0.1359) /* What a block waits of its tile's way to L2. */                \
  X(LAST_DRAIN_SHARE,      0.6436)                                                                  \
  X(GEMM_STEP_US,          0.1355) /* For a stage to go round between fetching and computing. */    \
  X(RAW_STEP_US,           0.1221) /* The waits of a step whose operand is made in registers. */    \
  X(CLUSTER_US,            1.1702) /* To start and end a cluster in step. */                        \
  X(WGMMA_COLUMNS,         26.546) /* With so few, it has half its rate. */                         \
  X(TEAM_SHARE,            0.8333) /* Of wgmma's, for one warpgroup alone. */                       \
  X(BLAS_START_US,         2.3074)                                                                  \
  X(BLAS_SLOWDOWN,         1.0462)                                                                  \
  X(BLAS_UNALIGNED_SHARE,  0.2691) /* Where it falls back on its oldest kernels. */                 \
  X(BLAS_STEP_US,          0.1313) /* For a line of K, in its smallest tiles. */                    \
  X(BLAS_OLD_STEP_US,      1.3796) /* The same, in its oldest. */                                    \
  X(BLAS_IDLE_SHARE,       0.0951) /* Of a wave of its usual tiles. */                              \
  X(BLAS_BYTE_IDLE_SHARE,  0.7734) /* The same for integers, which have fewer kernels. */           \
  X(BLAS_SPLIT_US,         5.6764) /* To split K and add the parts. */                              \
  X(BLAS_NODE_SHARE,       0.9710) /* Of the time for an epilogue's nodes. */                       \
  X(REDUCE_ROUND_US,       0.7788) /* For a block to take one round of loads. */                    \
  X(REDUCE_UNIT_DRAW,      3.2135) /* What one unit can draw from memory alone, over its part. */   \
  X(EDGE_NODES,            8.0226) /* To find a single item at a row's edge. */                     \
  X(SCAN_SLOWDOWN,         1.0143)                                                                  \
  X(SCAN_TILE_US,          1.9135) /* For a block that walks its chains alone. */                   \
  X(COLUMN_SLOWDOWN,       1.2641) /* Blocks that walk columns drift onto other DRAM pages. */      \
  X(LOOK_BACK_US,          2.0088)                                                                  \
  X(CUT_ITEM_US,           0.0002) /* For a block to move an item outside a vector. */              \
  X(DEPENDENT_US,          0.0035) /* Of one instruction that waits for the one before. */          \
  X(RADIX_INSTRUCTIONS,    28.612) /* For each record, beside ranking and moving it. */             \
  X(MERGE_INSTRUCTIONS,    24.491)                                                                  \
  X(LEVEL_INSTRUCTIONS,    3.3229) /* For each level of merging on chip. */                         \
  X(COUNT_INSTRUCTIONS,    7.0000)                                                                  \
  X(DOT_LATENCY_US,        0.1548) /* From starting a dot to reading its result. */                 \
  X(SOFTMAX_NODES,         6.8446) /* For each score, beside its own formula. */                    \
  X(EXPOSED_SHARE,         0.4676) /* What is not hidden of the softmax or the products. */         \
  X(EXPOSED_DOTS_SHARE,    0.2933) /* The same, where dots overlap the softmax. */                  \
  X(EXPOSED_TURNS_SHARE,   0.2176) /* The same, where warpgroups take turns. */                     \
  X(CHAIN_STAGE_PENALTY,   0.0710) /* With one stage in flight; it falls with more. */              \
  X(CHAIN_STEP_US,         0.2462) /* The waits of a recurrence's step. */                          \
  X(STATE_NODES,           1.0946) /* For each element that passes between its dots. */             \
  X(CHAIN_UNIT_DRAW,       2.6086) /* What one unit can draw alone, over its part. */               \
  X(CUB_START_US,          3.7487)                                                                  \
  X(CUB_SCAN_SLOWDOWN,     1.2402)                                                                  \
  X(CUB_SORT_SLOWDOWN,     1.6757)                                                                  \
  X(CACHED_US,             0.2787) /* Of a load that hits L2. */                                    \
  X(SHARED_STEP_US,        0.0191) /* Of a load that hits on chip, or a shared update. */           \
  X(SHARED_ATOMIC_US,      0.0086) /* For a warp's atomic in shared memory. */                      \
  X(SAME_SECTOR_US,        0.0157) /* Between two atomics on one sector. */                         \
  X(SAME_WORD_US,          0.0007) /* Between two atomics on one word. */
// clang-format on

#ifdef SHUNT_FITTING // The fit varies them.
#define X(name, value) extern double name;
#else
#define X(name, value) static const double name = value;
#endif
FITTED_CONSTANTS(X)
#undef X
