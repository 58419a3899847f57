// What the tile language builds, the passes fill in, and the back ends read.
#pragma once

#include "support/map.h"
#include "tile/thread.h"

typedef struct Statement Statement;
typedef struct Backend Backend;
typedef struct DotUnit DotUnit;

typedef struct Block {
  Statement *first, *last;
} Block;

#define FOR_EACH_STATEMENT(statement, block) \
  for (Statement *statement = (block)->first; statement; statement = statement->next)

typedef struct Variable {
  Expr name;
  bool steers;          // A loop index or a value made from such: the fetching side has it too.
  const Layout *layout; // Of one that has axes.
  const DotUnit *unit;  // Where it accumulates a dot.
  bool packed;          // It is a dot's operand, so its registers hold whole words.
} Variable;

// The copy engine's view of a tile: a tensor map, and the tile's corner in each of its dimensions.
typedef struct Bulk {
  int map;
  int rank;
  Expr corner[TENSOR_MAP_MAX_RANK];
  bool outgrows_l2;
} Bulk;

typedef enum Transfer {
  TRANSFER_THREADS, // Through registers.
  TRANSFER_ASYNC,   // Each thread copies vectors, which bypass its registers.
  TRANSFER_BULK,    // The copy engine.
  TRANSFER_NONE,    // It is in registers, and they lie as its dot wants them.
  TRANSFER_RELAY,   // It is in registers, and each warp rearranges its rows through shared memory.
} Transfer;

// The copy engine zeroes a row outside its tensor several times slower than it copies one. So a
// tile that starts at `start` along its side, or later, fetches only this first part.
typedef struct Edge {
  int64_t start;
  SharedLayout part;
  Bulk bulk;
} Edge;

// A dot's operand, or a streamed tile.
typedef struct Fetch {
  DotOperand operand; // Of a streamed tile, only the element.
  Window window;
  uint32_t axes;
  Expr value, inside; // As tiles.
  Variable *variable; // What a streamed tile is read into, or what tile_operand was given.

  SharedLayout shared;
  int offset; // In a stage, or for a relay in all of shared memory.
  Transfer transfer;
  Bulk bulk;
  const Edge *edge; // Or NULL.
  Layout layout;    // Of the threads that move it, repeated `rounds` times.
  int threads, rounds;
  bool held; // Its loads wait in registers: while the iteration computes, or in a specialised
             // kernel while a warp of their own waits for the stage.
} Fetch;

// Fetches that the same statements of a loop's body use first and last. They arrive together and
// are given up together.
typedef struct Delivery {
  const Statement *first_use, *last_use;
  LIST(Fetch *) fetches;
} Delivery;

// The ring of stages behind a pipelined loop.
typedef struct Channel {
  int stages;
  bool once; // It is a TILE_HOLDING.
  LIST(Fetch *) fetches;
  LIST(Delivery) deliveries;
  int offset, stage_bytes;
  int barriers_offset; // In a specialised kernel, for each delivery: "full" for each stage, then
                       // "empty". After them, each team's turn.
} Channel;

// An accumulator's rows are spread thinly over lanes, so each warp passes it through a patch of
// shared memory of its own, a chunk at a time, to write whole lines.
typedef struct Staging {
  SharedLayout chunk;
  bool is_bulk;
  Bulk bulk;

  // In a pipelined loop a warpgroup may pool its rows instead, as one chunk in a patch that only
  // this store uses. Each warp then has the copy engine write a quarter.
  bool is_pooled;
  int offset;
  int later_stores; // The copies that a warp is sure to start before it comes here again.
} Staging;

// Each warp has `buffers` patches, `pitch` bytes apart.
typedef struct StagingArea {
  int offset, pitch, buffers;
} StagingArea;

typedef struct Store {
  int buffer;
  Window window;
  Expr whole_offset;
  Expr offset, value, inside; // As tiles.
  const Layout *layout;
  Staging *staging; // NULL to store straight from registers.
} Store;

typedef struct Loop {
  Block *body;
  Variable *index;
  Expr count;
  Channel *channel; // Of a pipelined one.
  bool rolled;
} Loop;

typedef struct Assign {
  Variable *variable;
  Expr value;
  Accuracy accuracy;
} Assign;

typedef struct Reduction {
  Variable *result;
  Expr tile; // A variable.
  ExprOp op;
  int axis;
} Reduction;

typedef struct Dot {
  Variable *accumulator;
  Fetch *left, *right;
  bool from_zero;

  // Dots with one left operand, whose right ones lie side by side, can be one wider instruction.
  const struct Dot *joined; // On the first.
  bool is_joined;           // On the second, which is then lowered with the first.
} Dot;

typedef enum OperationKind {
  OPERATION_SPLIT,
  OPERATION_JOIN,
  OPERATION_SETTLE,
  OPERATION_READ,
  OPERATION_WRITE,
  OPERATION_PREFETCH,
  OPERATION_ATOMIC_READ,
  OPERATION_ATOMIC_WRITE,
  OPERATION_ATOMIC_UPDATE,
  OPERATION_BARRIER,
  OPERATION_WARP_BARRIER,
  OPERATION_CLUSTER_BARRIER,
  OPERATION_PEER_WRITE,
  OPERATION_SHUFFLE,
  OPERATION_SHUFFLE_XOR,
  OPERATION_BALLOT,
} OperationKind;

// A call of thread.h.
typedef struct Operation {
  OperationKind kind;
  ExprList operands; // A memory access's start with the offset.
  ExprList results;  // Variables.
  const Layout *layout;
  bool touches_buffer;
  int buffer;
  Ordering ordering;
  ExprOp op;
} Operation;

typedef struct SharedArray {
  int64_t bytes;
  int offset;
} SharedArray;

typedef enum StatementKind {
  STATEMENT_ASSIGN,
  STATEMENT_REDUCE,
  STATEMENT_STORE,
  STATEMENT_ITEMS,
  STATEMENT_FOR,
  STATEMENT_PIPELINE,
  STATEMENT_FETCH,
  STATEMENT_DOT,
  STATEMENT_IF,
  STATEMENT_WHILE,
  STATEMENT_OPERATION,
} StatementKind;

struct Statement {
  StatementKind kind;
  Statement *next, *parent;
  Block body;
  union {
    Assign assign;
    Reduction reduction;
    Store *store; // These two are large, and most statements are small.
    Fetch *fetch;
    Loop loop;
    Dot dot;
    Expr condition;
    Operation operation;
  };
};

struct Kernel {
  ExprPool *pool;
  Arena *arena;
  const Target *target;
  const Backend *backend;
  KernelShape shape;
  Refusal refusal; // The first thing that went wrong while building.

  Block body;
  Statement *open;              // The innermost statement whose body is being built.
  LIST(Statement *) statements; // All of them, in program order.
  LIST(Variable *) variables;
  Variable *cluster_rank, *thread;
  LIST(SharedArray) arrays; // Buffers -1, -2 and so on.

  bool chained;     // Some dot's left operand is made in registers.
  bool specialised; // Fetches run on warps of their own, after the others.
  int fetch_threads;
  bool has_side_warp; // The second fetching warp takes the held fetches, so that their waits do not
                      // hold up the copy engine.
  int tile_registers; // What a thread's accumulators take.
  StagingArea staging;
  LIST(int) slots;
  Map written; // By buffer.
  LIST(TensorMap) tensor_maps;
  KernelFacts facts;
};

static inline int kernel_threads(const Kernel *kernel) {
  return kernel->shape.warps * kernel->target->lanes;
}

// Of all teams.
static inline int kernel_computing_warps(const Kernel *kernel) {
  return kernel->shape.warps * kernel->shape.teams;
}

// Chained dots count other tiles too, and are done with them when they store.
static inline bool kernel_has_wide_sums(const Kernel *kernel) {
  return !kernel->chained && kernel->tile_registers > USUAL_SUM_REGISTERS;
}

static inline bool kernel_trims(const Kernel *kernel, int axis) {
  return kernel->shape.lengths[axis] < kernel->shape.sizes[axis];
}

static inline Variable *kernel_variable(const Kernel *kernel, Expr name) {
  return kernel->variables.items[name->number];
}

static inline SharedArray *kernel_array(const Kernel *kernel, int buffer) {
  return &kernel->arrays.items[-1 - buffer];
}

static inline bool fetch_is_in_registers(const Fetch *fetch) {
  return fetch->transfer == TRANSFER_NONE || fetch->transfer == TRANSFER_RELAY;
}

// How much of the tile along `axis` can hold anything but zeros, rounded up to `multiple`.
int fetch_span(const Kernel *kernel, const Fetch *fetch, int axis, int multiple);

// The blocks that each fetch a share of the tile for all of them.
static inline int fetch_sharers(const Kernel *kernel, const Fetch *fetch) {
  return fetch->operand.same_in_cluster ? kernel->shape.cluster : 1;
}

static inline int dot_depth(const Kernel *kernel, const Dot *dot, int multiple) {
  return fetch_span(kernel, dot->right, dot->right->operand.depth_axis, multiple);
}

// Whether the buffer can change while the kernel runs, as any can under one that starts early.
bool kernel_writes(const Kernel *kernel, int buffer);

// The slot of a buffer, which it gets on first use.
int kernel_slot(Kernel *kernel, int buffer);

// The expressions that a statement evaluates itself, as tiles.
ExprList statement_expressions(const Kernel *kernel, const Statement *statement);

// These two look into the statement's body as well.
bool statement_touches(const Kernel *kernel, const Statement *statement, const Variable *variable);
bool statement_uses(const Statement *statement, const Fetch *fetch);

// Whether an iteration only fetches operands and multiplies them.
bool loop_only_multiplies(const Loop *loop);

// The innermost pipelined loop around it, or NULL.
const Statement *statement_pipeline(const Statement *statement);
