// Tiles for a scan: one that a block walks along its chains, and one that looks back where the
// chains alone may be too few to fill the GPU.
#include "kernels/scan/skew.h"
#include "policy/select/selectors.h"
#include "support/numbers.h"
#include "tile/collectives/look_back.h"

enum {
  WARPS = 8,
  WALKING_REGISTERS = 32, // For a thread's items.
  LOOKING_REGISTERS = 64,
  FEWEST_LOOKING_ITEMS = 8,
  MOST_NODES_A_THREAD = 2048,
  LONG_OP_NODES = 16,
  FEW_NODES = 24, // For an item: one op to combine, and casts or little more around it.
  BLOCKS_TO_FILL_A_UNIT = 8,
  PREFETCHED_SHARE = 10,   // Of L2, which also holds the results on their way out.
  BYTES_IN_VIEW = 4 << 20, // Of all windows together: more than pass while a prefix is handed on.
  MOST_WINDOW = 128,
};

// What every tile of one problem has in common.
typedef struct Sizing {
  int64_t extents[SCAN_RANK]; // That the tiles must cover.
  const Target *target;
  int64_t points;
  int warps, item_bytes, vector, items;
  int read_bytes; // For one item.
  int registers;  // A limit that surely holds the kernel, or 0.
} Sizing;

static int vector_width(const Problem *problem, int item_bytes) {
  int axis = scan_vector_axis(problem);
  int64_t extent = problem->extents[axis];
  Expr aligned = expr_bool(problem->pool, true);
  int width = index_vector_width(problem->outputs[0].offset, aligned, axis, 16 / item_bytes);
  while (width > extent || (problem->scan.reverse && axis == SCAN_ALONG && extent % width))
    width /= 2;
  return width;
}

static int read_bytes(const Expr *values, int count) {
  ExprList nodes = expr_nodes(values, count);
  int bytes = 0;
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_LOAD && expr_varies_along(nodes.items[i], SCAN_ALONG))
      bytes += shunt_type_bytes(nodes.items[i]->type);
  return bytes;
}

// Roughly the instructions of an expression.
static int weigh(const Expr *roots, int count) {
  ExprList nodes = expr_nodes(roots, count);
  int weight = 0;
  for (int i = 0; i < nodes.count; i++) {
    ExprOp op = nodes.items[i]->op;
    bool is_extreme = op >= EXPR_MINIMUMF && op <= EXPR_MAXNUMF;
    bool is_long = expr_op_is_slow(op) || (is_extreme && nodes.items[i]->type == SHUNT_F64);
    weight += is_long ? LONG_OP_NODES : 1;
  }
  return weight;
}

static Sizing size_up(const Problem *problem, const Target *target, int item_registers,
                      bool skewed) {
  const Fold *fold = &problem->scan.fold;
  const int64_t *extents = problem->extents;
  Sizing sizing = {{extents[SCAN_OUTER], extents[SCAN_ALONG], extents[SCAN_INNER]},
                   target,
                   problem_points(problem, SCAN_RANK),
                   .item_bytes = 1};
  int registers = 0;
  int nodes = 3 * weigh(fold->combiner.results, fold->count) + weigh(fold->items, fold->count);
  for (int i = 0; i < fold->count; i++)
    registers += (int)ceil_div(shunt_type_bytes(fold->items[i]->type), 4);
  Expr *values = NEW_ARRAY(expr_arena(problem->pool), Expr, problem->output_count);
  for (int i = 0; i < problem->output_count; i++) {
    values[i] = problem->outputs[i].value;
    sizing.item_bytes = (int)max64(sizing.item_bytes, shunt_type_bytes(values[i]->type));
  }
  nodes += weigh(values, problem->output_count);
  sizing.read_bytes = (int)max64(read_bytes(fold->items, fold->count), sizing.item_bytes);
  int vector = skewed ? 16 / sizing.item_bytes : vector_width(problem, sizing.item_bytes);
  // The largest tiles have no registers to spare for a second operand.
  if (read_bytes(fold->items, fold->count) + read_bytes(values, problem->output_count) >
      sizing.item_bytes)
    item_registers = WALKING_REGISTERS;
  sizing.items = item_registers;
  while (sizing.items > 1 &&
         (sizing.items * registers > item_registers || sizing.items * nodes > MOST_NODES_A_THREAD))
    sizing.items /= 2;
  sizing.vector = (int)min64(vector, sizing.items);
  sizing.extents[SCAN_ALONG] += skewed ? sizing.vector - 1 : 0;
  // Without vectors a thread needs many more registers: for the shuffles of each item of a row, or
  // for the address of each item of a column.
  bool shuffles_each = sizing.vector == 1 && scan_vector_axis(problem) == SCAN_ALONG;
  sizing.items = (int)max64(sizing.items >> shuffles_each, 1);
  sizing.warps = sizing.vector > 1 || shuffles_each ? WARPS : WARPS / 2;
  // The assembler would interleave all of a thread's shuffles, and so halve the resident blocks.
  if (item_registers == LOOKING_REGISTERS && nodes <= FEW_NODES && sizing.vector > 1 &&
      sizing.item_bytes >= 4)
    sizing.registers = 2 * item_registers;
  return sizing;
}

// The widest tile up to `most` that leaves few lanes idle at the end, but no less than `least`.
static int fitting_size(int64_t extent, int64_t least, int64_t most) {
  int64_t size = min64(next_power_of_two(extent), most);
  while (size > least && round_up(extent, size) > extent + extent / 3)
    size /= 2;
  return (int)size;
}

static int64_t group_count(const Sizing *sizing, TiledScanConfig config) {
  return ceil_div(sizing->extents[SCAN_OUTER], config.tile_outer) *
         ceil_div(sizing->extents[SCAN_INNER], config.tile_inner);
}

static bool fills_the_gpu(const Sizing *sizing, TiledScanConfig config) {
  return group_count(sizing, config) >=
         (int64_t)BLOCKS_TO_FILL_A_UNIT * sizing->target->compute_units;
}

// The items of a chain that stay within one warp.
static int in_a_warp(const Sizing *sizing, int items, int columns) {
  int lanes = sizing->target->lanes;
  return (int)(lanes * items / min64(columns, (int64_t)lanes * sizing->vector));
}

// The tile with so many columns, as long as the chains allow.
static TiledScanConfig tile_with(const Sizing *sizing, int columns) {
  int threads = sizing->warps * sizing->target->lanes, elements = threads * sizing->items;
  int least = (int)max64(4 * CACHE_LINE_BYTES / sizing->item_bytes / columns,
                         sizing->items / sizing->vector);
  if (sizing->points < (int64_t)elements * sizing->target->compute_units)
    least = elements; // A small problem has lanes to spare, and pays for each step.
  int along = fitting_size(sizing->extents[SCAN_ALONG], least, elements / columns);
  if (elements / along > threads) // Too many chains for warps to share.
    along = (int)min64(along, in_a_warp(sizing, sizing->items, columns));
  return (TiledScanConfig){sizing->warps, elements / along / columns, along, columns,
                           .vector = sizing->vector};
}

// Short chains leave a tile more rows than the space may have. It gives up warps for those, or else
// items.
static TiledScanConfig without_idle_rows(const Sizing *sizing, TiledScanConfig config) {
  for (int items = sizing->items; config.tile_outer >= 2 * sizing->extents[SCAN_OUTER];
       config.tile_outer /= 2) {
    bool is_shared = config.tile_along > in_a_warp(sizing, items, config.tile_inner);
    if (config.warps > 1 && (!is_shared || config.tile_outer * config.tile_inner <=
                                               config.warps * sizing->target->lanes))
      config.warps /= 2;
    else if (items > sizing->vector)
      items /= 2;
    else
      break;
  }
  return config;
}

// Wide tiles need the fewest shuffles and barriers, and narrow ones give the most blocks.
static TiledScanConfig walking_tile(const Sizing *sizing) {
  int line = CACHE_LINE_BYTES / sizing->item_bytes;
  int columns = fitting_size(sizing->extents[SCAN_INNER], line,
                             (int64_t)sizing->warps * sizing->target->lanes * sizing->vector);
  while (columns > line && !fills_the_gpu(sizing, tile_with(sizing, columns)))
    columns /= 2;
  TiledScanConfig config = tile_with(sizing, columns);
  if (config.tile_outer == 1 || sizing->items == sizing->vector ||
      group_count(sizing, config) >= sizing->target->compute_units)
    return without_idle_rows(sizing, config);
  Sizing smaller = *sizing;
  smaller.items /= 2;
  return walking_tile(&smaller);
}

static int64_t step_count(const Sizing *sizing, TiledScanConfig config) {
  return ceil_div(sizing->extents[SCAN_ALONG], config.tile_along);
}

static int64_t tile_count(const Sizing *sizing, TiledScanConfig config) {
  return group_count(sizing, config) * step_count(sizing, config);
}

// Each column has states of its own, so few columns make narrow tiles, which can see far back.
static TiledScanConfig looking_tile(const Sizing *sizing) {
  int threads = sizing->warps * sizing->target->lanes, elements = threads * sizing->items;
  int64_t bytes = (int64_t)elements * sizing->read_bytes;
  int sector = SECTOR_BYTES / sizing->item_bytes;
  int lines = sizing->vector > 1 ? 2 : 4; // Rows that are not aligned waste a sector at each end.
  int widest = (int)min64(lines * CACHE_LINE_BYTES / sizing->item_bytes, threads);
  TiledScanConfig config = {sizing->warps, 1, .vector = sizing->vector,
                            .registers = sizing->registers};
  for (config.tile_inner = fitting_size(sizing->extents[SCAN_INNER], sector, widest);;
       config.tile_inner /= 2) {
    config.tile_along = elements / config.tile_inner;
    int64_t wanted = max64(
        ceil_div(BYTES_IN_VIEW, bytes * ceil_div(sizing->extents[SCAN_INNER], config.tile_inner)),
        4);
    wanted = next_power_of_two(min64(min64(wanted, MOST_WINDOW), step_count(sizing, config)));
    config.look_back = (int)min64(wanted, LOOK_BACK_MOST_READS * threads / config.tile_inner);
    if (config.look_back == wanted || config.tile_inner <= sector)
      break;
  }
  int64_t ahead = sizing->target->l2_bytes / PREFETCHED_SHARE / bytes;
  config.prefetch = tile_count(sizing, config) > 4 * ahead ? (int)ahead : 0;
  return config;
}

// While some units have no tile, a smaller one ends sooner.
static TiledScanConfig spread_looking_tile(Sizing sizing) {
  TiledScanConfig config = looking_tile(&sizing);
  while (sizing.items > max64(FEWEST_LOOKING_ITEMS, sizing.vector) &&
         2 * tile_count(&sizing, config) <= sizing.target->compute_units) {
    sizing.items /= 2;
    config = looking_tile(&sizing);
  }
  return config;
}

static void offer(const Problem *problem, const Target *target, bool skewed, Configs *configs) {
  Sizing small = size_up(problem, target, WALKING_REGISTERS, skewed);
  Sizing large = size_up(problem, target, LOOKING_REGISTERS, skewed);
  Config walking = {{0}}, looking = {{0}};
  walking.tiled_scan = walking_tile(&small);
  looking.tiled_scan = looking_tile(&large);
  if (tile_count(&large, looking.tiled_scan) <
      (int64_t)BLOCKS_TO_FILL_A_UNIT * target->compute_units)
    looking.tiled_scan = spread_looking_tile(small);
  if (looking.tiled_scan.look_back > 1 && !fills_the_gpu(&small, walking.tiled_scan))
    PUSH(expr_arena(problem->pool), configs, looking);
  PUSH(expr_arena(problem->pool), configs, walking);
}

// A short row is nearly all edges, which are stored an item at a time.
Configs select_tiled_scan(const Problem *problem, const Target *target) {
  enum { LEAST_VECTORS = 48 };
  Configs configs = {0};
  int vector = size_up(problem, target, WALKING_REGISTERS, true).vector;
  if (skew_applies(problem, vector) &&
      problem->extents[SCAN_ALONG] >= LEAST_VECTORS * (int64_t)vector)
    offer(problem, target, true, &configs);
  offer(problem, target, false, &configs);
  return configs;
}
