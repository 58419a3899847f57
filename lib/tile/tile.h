// The tile language.
//
// A kernel names its axes and gives each a size. A tile is then just an expression that varies
// along some of them: arithmetic is expr.h, broadcasting is not depending on an axis, and nothing
// is ever transposed. The calls below add statements. How tiles lie in registers and shared memory,
// which instructions move and multiply them, and which warps do what, are left to the passes.
#pragma once

#include "expr/index.h"
#include "target/launch.h"
#include "target/target.h"

enum { TILE_MAX_RANK = 6 };

#define AXIS_BIT(axis) (UINT32_C(1) << (axis))

typedef struct Kernel Kernel;
typedef struct Fetch *Fetched;

// Why something cannot be done, as a clause for the plan. NULL when it can.
typedef const char *Refusal;

// How a pipelined loop with two dots hides the work between them, where dots are asynchronous.
typedef enum Overlap {
  OVERLAP_NONE,
  OVERLAP_DOTS,       // The last dot is put off until the next iteration has started its first.
  OVERLAP_WARPGROUPS, // And two warpgroups take turns to start theirs.
} Overlap;

typedef struct KernelShape {
  int warps;
  int cluster;              // Blocks that take an item together; 0 or 1 for none.
  int sizes[TILE_MAX_RANK]; // Powers of two; 0 or 1 for an axis that is walked a point at a time.
  // How much of each size is used, 0 for all. The rest of a tile lies outside every window. Of a
  // dot's axes only the columns can be trimmed so, and only where the instruction has such widths.
  int lengths[TILE_MAX_RANK];
  int teams; // 2 for two sets of `warps` that take the block's items in turn, one multiplying while
             // the other stores. Else 0 or 1.
  int registers; // The most for each thread, so that more blocks fit a unit; 0 for no limit.
  // Long unrolled code that a vendor's assembler optimises as well by itself. Where there is one,
  // LLVM's back end leaves the kernel to it, which halves the time to compile.
  bool left_to_assembler;
  Overlap overlap;
  bool short_last_items; // They even out the last round of a grid that fills the device.
} KernelShape;

// Sets the first `rank` lengths, and the least sizes that hold them.
void tile_fit_shape(KernelShape *shape, const int *lengths, int rank);

Kernel *tile_kernel(ExprPool *pool, const Target *target, KernelShape shape);

// Runs the passes. Any misuse of the language and any limit of the target comes out here.
Refusal tile_finish(Kernel *kernel);

// Values.

Expr tile_constant(Kernel *kernel, int64_t index);
Expr tile_cluster_rank(Kernel *kernel);

// Computes the value here, once, and names it.
Expr tile_let(Kernel *kernel, Expr value);

// A tile over `axes` that can be assigned. It reads as whatever it holds where it is used.
Expr tile_variable(Kernel *kernel, uint32_t axes, Expr initial);
void tile_assign(Kernel *kernel, Expr variable, Expr value);

// How exact division and transcendentals must be.
typedef enum Accuracy {
  ACCURACY_FULL,
  ACCURACY_16_BITS, // The result ends in a float of 16 bits or fewer.
  ACCURACY_FLUSHED, // Full, but exp2 may give zero for a subnormal.
  ACCURACY_IEEE,    // Full, and quotients and square roots are correctly rounded.
} Accuracy;

// For a value that is rounded later on. Else the accuracy follows from its own type.
void tile_assign_within(Kernel *kernel, Expr variable, Expr value, Accuracy accuracy);

// Folds a tile of 32-bit elements along an axis that lies within a warp, as a row of a chained dot
// does. `op` is associative and commutative.
Expr tile_reduce(Kernel *kernel, ExprOp op, int axis, Expr tile);

// Memory.

// Where a tile lies in a larger space. It may hang over the end of any axis whose size is not 1.
typedef struct Window {
  int64_t extents[TILE_MAX_RANK];
  Expr origin[TILE_MAX_RANK]; // NULL for 0.
} Window;

// An expression over the whole space, as a tile. It is junk outside the space, where it reads
// nothing.
Expr tile_at(Kernel *kernel, const Window *window, Expr element);
// The same, in a pipelined loop: it is fetched ahead with the loop's operands, and is zero outside.
// It varies along at most two axes of the tile.
Expr tile_stream(Kernel *kernel, const Window *window, Expr element);
Expr tile_inside(Kernel *kernel, const Window *window, uint32_t axes);

// Writes the part of a tile that is inside. `offset` is over the whole space.
void tile_store(Kernel *kernel, const Window *window, int buffer, Expr offset, Expr value);

// Control.

// Every item from 0 to `count` is taken once, by one cluster. The grid is sized from this loop, and
// strides over the items where it is smaller. A kernel has one.
#define TILE_FOR_EACH_ITEM(kernel, item, count) \
  for (Expr item = tile_begin_items(kernel, count); item; item = tile_end(kernel))

#define TILE_FOR(kernel, index, count) \
  for (Expr index = tile_begin_for(kernel, count); index; index = tile_end(kernel))

// The same, for a body that is as wide as its registers allow, and so must not be unrolled.
#define TILE_FOR_ROLLED(kernel, index, count) \
  for (Expr index = tile_begin_rolled(kernel, count); index; index = tile_end(kernel))

// A loop whose fetches run up to `stages` iterations ahead of the rest: on warps of their own where
// the target rewards that, else early in the same warps. So what a fetch reads may depend only on
// loop indices and on what is computed from them.
#define TILE_PIPELINED(kernel, index, count, stages) \
  for (Expr index = tile_begin_pipeline(kernel, count, stages); index; index = tile_end(kernel))

// A scope whose fetches last until its end, for the loops inside it. Warps of their own may fetch
// for the next time already, if there are two `stages`.
#define TILE_HOLDING(kernel, stages) \
  for (Expr holding = tile_begin_holding(kernel, stages); holding; holding = tile_end(kernel))

Expr tile_begin_items(Kernel *kernel, int64_t count);
Expr tile_begin_for(Kernel *kernel, Expr count);
Expr tile_begin_rolled(Kernel *kernel, Expr count);
Expr tile_begin_pipeline(Kernel *kernel, Expr count, int stages);
Expr tile_begin_holding(Kernel *kernel, int stages);
Expr tile_end(Kernel *kernel);

// Products.

// What a thread's accumulators may take. The most needs the copy engine to fetch every operand.
enum { USUAL_SUM_REGISTERS = 128, MOST_SUM_REGISTERS = 208 };

// How a dot reads an operand's elements. All but the first need matrix instructions.
typedef enum Format {
  FORMAT_EXACT, // In the accumulator's own type.
  FORMAT_F16,
  FORMAT_BF16,
  FORMAT_TF32,
  FORMAT_E4M3,
  FORMAT_E5M2,
  FORMAT_S8,
  FORMAT_U8,
  FORMAT_E4M3_FNUZ,
  FORMAT_E5M2_FNUZ,
  FORMAT_F32, // These two lose nothing.
  FORMAT_F64,
  FORMAT_COUNT
} Format;

bool tile_has_format(const Target *target, Format format);

// Whether an operand in this format is best, or only, read with its depth axis contiguous.
bool tile_wants_depth_inner(const Target *target, Format format);

typedef struct DotOperand {
  Expr element; // Over the whole space.
  Format format;
  int side_axis, depth_axis;
  bool same_in_cluster; // Every block of the cluster fetches this very tile.
  bool read_once;       // No other item fetches it, so it need not stay in L2.
  // Past the space's end along the side, any values will do in place of zeros. The window's origin
  // there is a multiple of the tile's length.
  bool junk_past_side;
} DotOperand;

// Brings a tile on chip for one iteration of the enclosing pipelined loop. It is zero outside the
// space, unless the operand allows junk there.
Fetched tile_fetch(Kernel *kernel, const Window *window, DotOperand operand);

// Makes a left operand of a tile, here `operand.element`, that is zero or finite outside the space.
// That chains the kernel's dots: each warp then has whole rows of every accumulator.
Fetched tile_operand(Kernel *kernel, DotOperand operand);

// Adds the sum over the depth axis of left * right to a variable over the two side axes.
void tile_dot(Kernel *kernel, Expr accumulator, Fetched left, Fetched right);

// That sum alone, as a new f32 variable.
Expr tile_product(Kernel *kernel, Fetched left, Fetched right);

// What a finished kernel needs and does.

typedef struct KernelFacts {
  Launch launch;
  const int *slots; // The buffer in each slot.
  int64_t items;
  int resident_blocks;       // On one compute unit.
  uint32_t threaded_fetches; // A bit for each tile_fetch, in order, that passes through registers.
  int fetch_rounds;          // How often an iteration waits for those.
  bool holds_fetches;        // Some have one iteration to arrive, however many stages there are.
  bool overlaps_next_item;   // Fetching goes on while an item's results are stored.
  bool bulk_stores;
} KernelFacts;

const KernelFacts *tile_facts(const Kernel *kernel);
bool tile_computes(const Kernel *kernel, ExprOp op);
