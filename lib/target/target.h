// What Shunt knows about a GPU. Code asks for facts and features, never for a generation's number.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "support/status.h"

typedef enum Vendor { VENDOR_NVIDIA, VENDOR_AMD } Vendor;

typedef enum Feature {
  FEATURE_MMA_SYNC = 1 << 0,   // mma.sync for f16 and bf16 at k16, tf32 and int8; ldmatrix.
  FEATURE_MMA_FP8 = 1 << 1,    // Matrix instructions and conversions for OCP fp8.
  FEATURE_MMA_FNUZ = 1 << 2,   // The same for FNUZ fp8.
  FEATURE_ASYNC_COPY = 1 << 3, // cp.async.
  FEATURE_TMA = 1 << 4,        // Bulk tensor copies, transaction barriers, stmatrix.
  FEATURE_CLUSTERS = 1 << 5,
  FEATURE_WGMMA = 1 << 6, // With setmaxnreg.
  FEATURE_TCGEN05 = 1 << 7,
  FEATURE_MFMA = 1 << 8,         // For f16 and bf16 at k16, and for f32 and f64.
  FEATURE_WMMA = 1 << 9,         // RDNA 3's: both halves of a wave hold the whole operands.
  FEATURE_BF16 = 1 << 10,        // Instructions that convert to bf16.
  FEATURE_APPROX_TANH = 1 << 11, // tanh.approx.
  FEATURE_MFMA_EARLY = 1 << 20,  // int8 at k16, and 16-bit operands lose their denormals.
  FEATURE_MFMA_K32 = 1 << 21,    // 8-bit operands at k32.
  FEATURE_MFMA_WIDE = 1 << 22,   // f16 and bf16 at k32, int8 at k64.
  FEATURE_WMMA_PACKED = 1 << 23, // RDNA 4's: each half of a wave holds half of the operands.
} Feature;

typedef enum Library {
  LIBRARY_CUBLASLT = 1 << 0,
  LIBRARY_ROCBLAS = 1 << 1,
  LIBRARY_CUB = 1 << 2,
  LIBRARY_ROCPRIM = 1 << 3,
} Library;

// "cublaslt". NULL past the last.
const char *target_library_name(Library library);

// A grid's x, on every GPU. The option max-blocks lowers a target's limit from this.
enum { MOST_LAUNCH_BLOCKS = INT32_MAX };

// A generation, with the counts and rates of one product of it.
typedef struct Target {
  const char *name;      // "sm_90".
  const char *product;   // "h100": whose counts and rates these are.
  const char *processor; // LLVM's name for it: "sm_90a".
  char unlisted[16];     // The GPU's own name, "sm_130", where the table lacks it. Else empty.
  Vendor vendor;
  uint32_t features;  // Of Feature.
  uint32_t libraries; // Of Library: those that a plan may call.

  int lanes;
  int block_shared_bytes;    // The most that one block may have.
  int unit_shared_bytes;     // What the blocks on a compute unit share.
  int reserved_shared_bytes; // The driver's own part of that, for each block.
  int unit_threads;
  int unit_registers; // Of 32 bits.
  int compute_units;
  int64_t l2_bytes;
  int64_t launch_blocks, launch_threads; // The most in one launch.
  bool overlaps_launches; // By the option launches. It counts where the GPU has clusters.

  // Sustained rates: bytes, or operations with a multiply-add as two, in a microsecond.
  double memory_rate;
  double matrix_rate; // For 16-bit operands. 8-bit ones run at twice that and tf32 at half.
  double f32_rate, f64_rate;
} Target;

static inline bool target_has(const Target *target, uint32_t features) {
  return (target->features & features) == features;
}

// The most blocks of this size in one launch. Grids have one dimension, so y and z set no limit.
static inline int64_t target_most_blocks(const Target *target, int threads) {
  int64_t blocks = target->launch_threads / threads;
  return blocks < target->launch_blocks ? blocks : target->launch_blocks;
}

// What its code is for. An AMD GPU that the table lacks takes only code of its own.
static inline const char *target_code_name(const Target *target) {
  return target->vendor == VENDOR_AMD ? target->processor : target->name;
}

// PTX runs on its own generation and all later ones; that for "sm_90a" runs on sm_90 alone.
bool target_runs_on_capability(const Target *target, int capability);

// By the name that a driver gives: "sm_87", "gfx1101". A GPU that the table lacks gets the newest
// row whose kernels it can run, and `unlisted` says so. False if there is none.
bool target_for_gpu(const char *name, Target *out_target);

// By generation or product name, in any case, with '-' for '_' or neither: "SM_90", "sm90", "H100".
// It also takes NVIDIA's generations between and after the table's, AMD's relatives of its rows,
// compilers' variants ("sm_100a", "gfx942:sramecc+:xnack-") and full names: "NVIDIA
// A100-SXM4-80GB". The failure lists what exists and suggests the nearest name. "native" is the
// runtime's business.
shunt_status_t target_find(const char *name, Target *out_target);

// Whether a name that gave the target is its product's, and not its generation's.
bool target_is_product_name(const Target *target, const char *name);

// The generations in order, for `index` from 0 until it returns false.
bool target_at(int index, Target *out_target);
