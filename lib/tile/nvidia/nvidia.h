// The parts of the NVIDIA back end, as they call each other.
#pragma once

#include "tile/llvm/lowering.h"

enum { WARP_LANES = 32, ADDRESS_CLUSTER = 7 };

// The block's numbered barriers. Number 0 is for all its threads, and the rest count by warpgroup.
enum { BARRIER_OF_TURN = 1, BARRIER_OF_WARPGROUP = 3 };

// Calls llvm.nvvm.`name`, which returns `result`, or nothing if that is NULL.
Value nvvm(Lowering *lowering, const char *name, Type result, Values arguments);

// The format's name in PTX, and its size.
const char *ptx_format(Format format);
int ptx_format_bytes(Format format);
bool ptx_has_format(const Target *target, Format format);

// Rows and columns of the 16x8 accumulator that both kinds of matrix instruction are built on.
void add_accumulator_fragment(Layout *layout, int rows, int columns);

typedef struct Words {
  Value *items;
  int count;
} Words;

// What a warp needs of an operand for the step at `depth`, each fragment's words together.
Words load_fragments(Lowering *lowering, const Dot *dot, const Fetch *fetch, int depth);
Layout left_fragment_layout(const Kernel *kernel, const Dot *dot);

extern const DotUnit wgmma_unit, mma_sync_unit;

// Waits until at most `pending` groups of dots run.
void wgmma_wait(Lowering *lowering, int pending);

// Keeps what writes the dot's accumulator before this point, and what reads it behind.
void wgmma_settle(Lowering *lowering, const Dot *dot);

Value widen_pair(Lowering *lowering, Expr cast, Value bytes);

bool copy_matrices(Lowering *lowering, const Patch *patch, Value *registers, bool to_shared);

void lower_roles(Lowering *lowering);
void lower_channel(Lowering *lowering, const Loop *loop);

void fetch_bulk(Lowering *lowering, const Fetch *fetch);
Value bulk_fetch_bytes(Lowering *lowering, const Fetch *fetch);
void store_bulk(Lowering *lowering, const Bulk *bulk, Value from, const Value *shifts);
void wait_bulk_stores(Lowering *lowering, int pending);

// Orders the thread's writes to shared memory before the copy engine's and the tensor cores' reads.
void fence_async_proxy(Lowering *lowering);

// In a kernel that starts early, every thread comes here before it touches global memory.
void await_last_kernel(Lowering *lowering);

Value lane_number(Lowering *lowering);
Value warpgroup_number(Lowering *lowering);
