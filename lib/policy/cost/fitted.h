// The cost model's constants, for an H100. test/bench/fit.py rewrites most of them from timings.
#pragma once

// A slowdown is a time over the roofline's, and a share is a part of a peak rate.

// These are read off the benchmark's workloads. Random problems are too small to show them.
static const double WGMMA_SHARE = 1.045;
static const double SPARE_POWER_SHARE = 0.3; // Of idle units' part, what the others gain in clock.
static const double TRIMMED_SLOWDOWN = 1.01; // Where a tile's rows of results end inside a line.
static const double FMA_SHARE = 0.63;
static const double FMA_REUSE = 14; // A tile that uses each operand so often has half that share.
static const double BLAS_SHARE = 0.985; // On a large aligned problem.
static const double BLAS_FMA_SHARE = 0.76;
static const double BLAS_OLD_START_US = 3; // Its oldest kernels add a launch to a small problem.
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
  X(L2_SHARE,              0.2041) /* L2's bytes for each f32 operation. */                         \
  X(L2_KEPT_SHARE,         0.1553) /* Of L2, for results that are not yet in memory. */             \
  X(TURN_OPERATIONS,       321.84) /* A unit's f32 operations while L1 looks up a line. */          \
  X(L2_STORE_SHARE,        0.8162) /* L2's rate of stored sectors, over memory's rate. */           \
  X(MAP_SLOWDOWN,          1.0685)                                                                  \
  X(THIN_SLOWDOWN,         1.3114) /* With one element in flight for each thread. */                \
  X(GEMM_START_US,         0.4840)                                                                  \
  X(FIRST_STAGE_SHARE,     1.1549) /* Of a step's fetch, before anything is multiplied. */          \
  X(GEMM_TILE_US,          0.1054) /* The waits of an epilogue. */                                  \
  X(LONE_TEAM_SLOWDOWN,    2.7550) /* Of an epilogue that one team does alone. */                   \
  X(GEMM_UNIT_DRAW,        1.2760) /* What one unit can draw from L2 alone, over its part. */       \
  X(SHORT_PIECE_SHARE,     0.0894) /* What DRAM loses on rows that come a line at a time. */        \
  X(IDLE_UNIT_SHARE,       0.1121) /* What it loses beside that, for the units that do not ask. */  \
  X(THREADED_SHARE,        2.8335) /* What it loses on an operand that fetching warps load. */      \
  X(DRIFT_SHARE,           0.2627) /* What L2 loses once blocks have drifted apart. */              \
  X(OFF_SECTOR_SLOWDOWN,   1.6403) /* Of fetching rows that start inside a sector. */               \
  X(CLIPPED_ROW_US,        0.0038) /* For the copy engine to fill a row with zeros. */              \
  X(STAGING_NODES,         0.7713) /* For a result to pass through shared memory. */                \
  X(STORE_NODES,           9.2990) /* For a store by a thread. */                                   \
  X(STORE_BYTES,           4.5079) /* The fetched bytes that such a store is worth. */              \
  X(DRAIN_SHARE,           0.0834) /* What a block waits of its tile's way to L2. */                \
  X(LAST_DRAIN_SHARE,      0.2960)                                                                  \
  X(GEMM_STEP_US,          0.1330) /* For a stage to go round between fetching and computing. */    \
  X(RAW_STEP_US,           0.0851) /* The waits of a step whose operand is made in registers. */    \
  X(RAW_ELEMENT_NODES,     6.2412) /* To read it an element at a time. */                           \
  X(CLUSTER_US,            1.6221) /* To start and end a cluster in step. */                        \
  X(WGMMA_COLUMNS,         28.516) /* With so few, it has half its rate. */                         \
  X(BLAS_START_US,         1.2837)                                                                  \
  X(BLAS_SLOWDOWN,         1.1215)                                                                  \
  X(BLAS_UNALIGNED_SHARE,  0.2056) /* Where it falls back on its oldest kernels. */                 \
  X(BLAS_FETCH_SHARE,      1.2573) /* Of what square tiles would fetch from L2. */                  \
  X(BLAS_STEP_US,          0.1299) /* For a line of K, in its smallest tiles. */                    \
  X(BLAS_OLD_STEP_US,      0.6674) /* The same, in its oldest. */                                   \
  X(BLAS_IDLE_SHARE,       0.0393) /* Of a wave of its usual tiles. */                              \
  X(BLAS_RARE_IDLE_SHARE,  0.3662) /* The same for integers and tf32, with fewer kernels. */        \
  X(BLAS_SPLIT_US,         1.5378) /* To split K and add the parts. */                              \
  X(BLAS_NODE_SHARE,       1.4511) /* Of the time for an epilogue's nodes. */                       \
  X(REDUCE_ROUND_US,       0.7788) /* For a block to take one round of loads. */                    \
  X(REDUCE_UNIT_DRAW,      3.2135) /* What one unit can draw from memory alone, over its part. */   \
  X(EDGE_NODES,            8.0226) /* To find a single item at a row's edge. */                     \
  X(SCAN_SLOWDOWN,         1.0143)                                                                  \
  X(SCAN_TILE_US,          1.9135) /* For a block that walks its chains alone. */                   \
  X(COLUMN_SLOWDOWN,       1.2641) /* Blocks that walk columns drift onto other DRAM pages. */      \
  X(LOOK_BACK_US,          2.0088)                                                                  \
  X(CUT_ITEM_US,           0.0002) /* For a block to move an item outside a vector. */              \
  X(DEPENDENT_US,          0.0035) /* Of one instruction that waits for the one before. */          \
  X(RADIX_INSTRUCTIONS,    20.218) /* For each record, beside ranking and moving it. */             \
  X(MERGE_INSTRUCTIONS,    23.345)                                                                  \
  X(LEVEL_INSTRUCTIONS,    3.2752) /* For each level of merging on chip. */                         \
  X(PAYLOAD_INSTRUCTIONS,  4.5481) /* More for such a level, where keys do not travel alone. */     \
  X(COUNT_INSTRUCTIONS,    7.0000)                                                                  \
  X(DOT_LATENCY_US,        0.2002) /* From starting a dot to reading its result. */                 \
  X(SOFTMAX_NODES,         5.4912) /* For each score, beside its own formula. */                    \
  X(ROW_NODES,             54.041) /* For each query in each step: its maximum, sum and scale. */   \
  X(FIRST_STEP_SHARE,      1.1274) /* Of a softmax, that a tile's first and last step expose. */    \
  X(EXPOSED_SHARE,         0.3663) /* What is not hidden of the softmax or the products. */         \
  X(EXPOSED_DOTS_SHARE,    0.2271) /* The same, where dots overlap the softmax. */                  \
  X(EXPOSED_TURNS_SHARE,   0.1806) /* The same, where warpgroups take turns. */                     \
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
