// What differs between vendors, as the passes and the lowering ask for it.
#pragma once

#include "tile/ir.h"
#include "tile/llvm/builder.h"

enum { WARPGROUP_WARPS = 4 };

typedef struct Lowering Lowering;
typedef struct Patch Patch;

// A kind of instruction that multiplies tiles.
struct DotUnit {
  uint32_t features;
  bool (*takes)(const Target *target, Format format);
  bool (*wants_depth_inner)(Format format);
  bool asynchronous;  // It reads shared memory by itself, and is best fed by other warps.
  bool spreads_lanes; // A warp's stores straight from the accumulator would not fill lines.
  int column_grain;   // A tile's columns may be any multiple of this; 0 for powers of two only.
  int joined_columns; // The most that two dots can have as one; 0 if they cannot.
  Refusal (*accumulator_layout)(const Kernel *kernel, const Dot *dot, Layout *out_layout);
  // Optional. How one step of the dot wants its left operand in registers.
  Layout (*left_layout)(const Kernel *kernel, const Dot *dot);
  void (*lower)(Lowering *lowering, const Dot *dot);
};

extern const DotUnit fma_unit;

struct Backend {
  const DotUnit *const *dot_units; // Best first, ending with NULL.

  // Makes the function a kernel, and sets the thread's, the warp's and the block's number.
  void (*begin_kernel)(Lowering *lowering);
  void (*barrier)(Lowering *lowering);
  void (*warp_barrier)(Lowering *lowering);
  Value (*shuffle)(Lowering *lowering, Value word, Value lane, bool lane_is_xor);
  Value (*ballot)(Lowering *lowering, Value condition);
  void (*prefetch)(Lowering *lowering, Value address); // NULL where there is no instruction.
  const char *block_scope, *device_scope;              // LLVM's names, for atomics.
  Value (*round_to_tf32)(Lowering *lowering, Value value);

  // Optional. Keeps the instruction scheduler from moving anything across this point.
  void (*hold_order)(Lowering *lowering);

  // Optional. The same word, but what is computed from it stays behind this point.
  Value (*pin)(Lowering *lowering, Value word);

  // Optional. Casts the two bytes of an i16 to a vector of 16-bit floats, or returns NULL.
  Value (*widen_pair)(Lowering *lowering, Expr cast, Value bytes);

  // Optional. Moves a whole patch between registers and shared memory with matrix copies, if those
  // fit it.
  bool (*copy_matrices)(Lowering *lowering, const Patch *patch, Value *registers, bool to_shared);

  // For TRANSFER_ASYNC. A copy that is not `wanted` reads nothing and writes zeros.
  void (*copy_async)(Lowering *lowering, Value to, Value from, int bytes, Value wanted);
  void (*commit_async)(Lowering *lowering);
  void (*wait_async)(Lowering *lowering, int pending_groups);

  // For FEATURE_CLUSTERS.
  void (*cluster_barrier)(Lowering *lowering);
  Value (*peer_address)(Lowering *lowering, Value shared_address, Value rank);

  // For specialised kernels and their bulk stores.
  void (*lower_roles)(Lowering *lowering);
  void (*lower_channel)(Lowering *lowering, const Loop *loop);
  void (*fetch_bulk)(Lowering *lowering, const Fetch *fetch);
  void (*publish)(Lowering *lowering); // The thread's writes to shared memory, to the copy engine.
  void (*store_bulk)(Lowering *lowering, const Bulk *bulk, Value from, const Value *shifts);
  void (*wait_bulk_stores)(Lowering *lowering, int pending);
  void (*warpgroup_barrier)(Lowering *lowering);
};

extern const Backend nvidia_backend, amd_backend;

const Backend *backend_for(const Target *target);

// NULL where the target has no instruction for the format.
const DotUnit *backend_dot_unit(const Target *target, Format format);
