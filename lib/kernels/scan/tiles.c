#include "kernels/scan/tiles.h"

#include "kernels/scan/skew.h"
#include "support/numbers.h"

enum { MOST_ITEMS = 128 };

// Deals out the bits of the tile's coordinates, each axis's from the lowest up.
typedef struct Dealer {
  const int *sizes;
  int steps[SCAN_RANK];
} Dealer;

static void deal(Dealer *dealer, int axis, Bases *bases, int until) {
  for (int *step = &dealer->steps[axis]; 1 << bases->count < until && *step < dealer->sizes[axis];
       *step *= 2)
    bases_add(bases, axis, *step);
}

static void deal_in_memory_order(Dealer *dealer, Bases *bases, int until) {
  for (int axis = SCAN_RANK - 1; axis >= 0; axis--)
    deal(dealer, axis, bases, until);
}

// A warp's accesses are neighbours in memory. Where a row of columns fills sectors by itself, a
// thread takes neighbouring rows, which it scans without a shuffle.
static Layout lay_out(const Problem *problem, const Target *target, const KernelShape *shape,
                      int vector, int items) {
  Dealer dealer = {shape->sizes, {1, 1, 1}};
  Layout layout = {0};
  deal(&dealer, scan_vector_axis(problem), &layout.registers, vector);
  if (shape->sizes[SCAN_INNER] * shunt_type_bytes(problem->outputs[0].value->type) >= SECTOR_BYTES)
    deal(&dealer, SCAN_ALONG, &layout.registers, items);
  deal_in_memory_order(&dealer, &layout.threads, target->lanes);
  deal(&dealer, SCAN_ALONG, &layout.registers, items);
  deal(&dealer, SCAN_OUTER, &layout.registers, items);
  deal(&dealer, SCAN_INNER, &layout.registers, items);
  deal_in_memory_order(&dealer, &layout.threads, shape->warps * target->lanes);
  return layout;
}

static bool is_tile_size(int size) {
  return is_power_of_two(size) && size <= 1 << 17;
}

Refusal scan_tiles(const Problem *problem, const Target *target, TiledScanConfig config,
                   ScanTiles *out_tiles) {
  KernelShape shape = {config.warps,
                       .sizes = {config.tile_outer, config.tile_along, config.tile_inner},
                       .registers = config.registers};
  if (!is_tile_size(config.tile_outer) || !is_tile_size(config.tile_along) ||
      !is_tile_size(config.tile_inner) || !is_power_of_two(config.vector) ||
      !is_power_of_two(config.warps) || config.warps > 1024 / target->lanes)
    return "tile sizes, vector and warps must be powers of two, with at most 1024 threads";
  if (config.registers && (config.registers < 32 || config.registers > 255))
    return "registers must be 0, or from 32 to 255";
  int64_t items = (int64_t)config.tile_outer * config.tile_along * config.tile_inner /
                  ((int64_t)config.warps * target->lanes);
  int vector_axis = scan_vector_axis(problem);
  if (items < config.vector || items > MOST_ITEMS || shape.sizes[vector_axis] < config.vector)
    return "the tile must be a vector wide, and give each thread from a vector to 128 items";
  bool mirrors_runs = problem->scan.reverse && vector_axis == SCAN_ALONG;
  if (mirrors_runs && problem->extents[SCAN_ALONG] % config.vector)
    return "the vector of a reversed scan must divide its length";

  *out_tiles =
      (ScanTiles){problem, shape, lay_out(problem, target, &shape, config.vector, (int)items),
                  .mirrored_run = mirrors_runs ? config.vector : 1,
                  .skew = skew_applies(problem, config.vector) ? config.vector : 0};
  for (int axis = 0; axis < SCAN_RANK; axis++) {
    out_tiles->window.extents[axis] = problem->extents[axis];
    int before = axis == SCAN_ALONG && out_tiles->skew ? out_tiles->skew - 1 : 0;
    out_tiles->counts[axis] = ceil_div(before + problem->extents[axis], shape.sizes[axis]);
  }
  return NULL;
}

static void go_to(ScanTiles *tiles, int axis, Expr tile) {
  tiles->window.origin[axis] = index_scale(tile, tiles->shape.sizes[axis]);
}

void scan_tiles_go_to_group(ScanTiles *tiles, Expr group) {
  go_to(tiles, SCAN_OUTER, index_divide(group, tiles->counts[SCAN_INNER]));
  go_to(tiles, SCAN_INNER, index_modulo(group, tiles->counts[SCAN_INNER]));
}

void scan_tiles_go_to_step(ScanTiles *tiles, Expr step) {
  go_to(tiles, SCAN_ALONG, step);
}

// An expression at one place in the tile, or at the nearest one inside the space.
static Expr at_place(const ScanTiles *tiles, Expr element, const Expr *place) {
  Expr coordinates[SCAN_RANK] = {NULL};
  for (int axis = 0; axis < SCAN_RANK; axis++)
    if (expr_varies_along(element, axis))
      coordinates[axis] = index_min(index_add(tiles->window.origin[axis], place[axis]),
                                    index_constant(element->pool, tiles->window.extents[axis] - 1));
  return expr_substitute(element, EXPR_COORDINATE, coordinates, SCAN_RANK);
}

Run scan_tiles_initial(Kernel *kernel, const ScanTiles *tiles, Expr chain) {
  const Problem *problem = tiles->problem;
  int columns = tiles->shape.sizes[SCAN_INNER], count = problem->scan.fold.count;
  Expr place[] = {index_divide(chain, columns), NULL, index_modulo(chain, columns)};
  Expr *initial = NEW_ARRAY(expr_arena(problem->pool), Expr, count);
  for (int i = 0; i < count; i++)
    initial[i] = tile_let(kernel, at_place(tiles, problem->scan.fold.initial[i], place));
  return initial;
}

// A reversed scan takes its vectors from the end, though each still lies forwards in memory.
static Expr in_scan_order(const ScanTiles *tiles, Expr element) {
  if (!tiles->problem->scan.reverse)
    return element;
  int64_t length = tiles->problem->extents[SCAN_ALONG], run = tiles->mirrored_run;
  Expr position = expr_coordinate(element->pool, SCAN_ALONG, length);
  Expr start = index_offset(index_scale(index_divide(position, run), -run), length - run);
  Expr mirrored[SCAN_RANK] = {[SCAN_ALONG] = index_add(start, index_modulo(position, run))};
  return expr_substitute(element, EXPR_COORDINATE, mirrored, SCAN_RANK);
}

// Each thread asks for one element in a line, and goes on by as many lines as there are threads.
static void prefetch_load(Kernel *kernel, const ScanTiles *tiles, Expr load, int threads) {
  const int *sizes = tiles->shape.sizes;
  int64_t shape[] = {sizes[SCAN_OUTER], sizes[SCAN_ALONG], sizes[SCAN_INNER]};
  int64_t spacing = CACHE_LINE_BYTES / shunt_type_bytes(load->type);
  if (tiles->counts[SCAN_INNER] > 1)
    spacing = min64(spacing, sizes[SCAN_INNER]);
  int64_t lines = ceil_div(shape[0] * shape[1] * shape[2], spacing);
  for (int64_t first = 0; first < lines; first += threads) {
    Expr line = index_offset(tile_thread(kernel), first), place[SCAN_RANK];
    index_delinearize(index_scale(index_modulo(line, lines), spacing), shape, SCAN_RANK, place);
    TILE_IF (kernel, index_below(line, lines))
      tile_prefetch(kernel, (int)load->number, load->type,
                    at_place(tiles, in_scan_order(tiles, load->operands[0]), place));
  }
}

void scan_tiles_prefetch(Kernel *kernel, const ScanTiles *tiles) {
  const Fold *fold = &tiles->problem->scan.fold;
  int threads = 1 << tiles->layout.threads.count;
  ExprList nodes = expr_nodes(fold->items, fold->count);
  for (int i = 0; i < nodes.count; i++) {
    View view;
    if (nodes.items[i]->op == EXPR_LOAD && expr_view(nodes.items[i], &view) &&
        view.strides.along[SCAN_ALONG] && view.strides.along[scan_vector_axis(tiles->problem)] == 1)
      prefetch_load(kernel, tiles, nodes.items[i], threads);
  }
}

typedef void Access(Kernel *kernel, const ScanTiles *tiles, const Window *window,
                    const Expr *values);

// Only the last tile of a long chain needs guards, and scalar accesses where the end cuts a vector.
static void access_tile(Kernel *kernel, const ScanTiles *tiles, Access *access,
                        const Expr *values) {
  int64_t length = tiles->window.extents[SCAN_ALONG], size = tiles->shape.sizes[SCAN_ALONG];
  if (length % size == 0 || length < size) {
    access(kernel, tiles, &tiles->window, values);
    return;
  }
  Window whole = tiles->window;
  whole.extents[SCAN_ALONG] = round_up(length, size);
  Expr is_whole = index_below(whole.origin[SCAN_ALONG], length - length % size);
  TILE_IF (kernel, is_whole)
    access(kernel, tiles, &whole, values);
  TILE_IF (kernel, expr_not(is_whole))
    access(kernel, tiles, &tiles->window, values);
}

static uint32_t tile_axes(const ScanTiles *tiles) {
  uint32_t axes = 0;
  for (int axis = 0; axis < SCAN_RANK; axis++)
    axes |= tiles->shape.sizes[axis] > 1 ? AXIS_BIT(axis) : 0;
  return axes;
}

static void read_items(Kernel *kernel, const ScanTiles *tiles, const Window *window,
                       const Expr *variables) {
  const Fold *fold = &tiles->problem->scan.fold;
  for (int i = 0; i < fold->count; i++)
    tile_assign(kernel, variables[i],
                tile_at(kernel, window, in_scan_order(tiles, fold->items[i])));
}

// For each carry, its item in each register.
static Expr **load_in_place(Kernel *kernel, const ScanTiles *tiles) {
  const Fold *fold = &tiles->problem->scan.fold;
  ExprPool *pool = tiles->problem->pool;
  Arena *arena = expr_arena(pool);
  int count = layout_registers(&tiles->layout);
  Expr *variables = NEW_ARRAY(arena, Expr, fold->count), *zeros = NEW_ARRAY(arena, Expr, count);
  for (int i = 0; i < fold->count; i++) {
    for (int slot = 0; slot < count; slot++)
      zeros[slot] = expr_zero(pool, fold->items[i]->type);
    variables[i] = tile_join(kernel, &tiles->layout, tile_axes(tiles), zeros);
  }
  access_tile(kernel, tiles, read_items, variables);

  Expr **held = NEW_ARRAY(arena, Expr *, fold->count);
  for (int i = 0; i < fold->count; i++)
    held[i] = tile_split(kernel, &tiles->layout, variables[i]);
  return held;
}

Run *scan_tiles_load(Kernel *kernel, const ScanTiles *tiles) {
  const Fold *fold = &tiles->problem->scan.fold;
  Arena *arena = expr_arena(tiles->problem->pool);
  int count = layout_registers(&tiles->layout);
  Expr **held = (tiles->skew ? skew_load : load_in_place)(kernel, tiles);
  Run *registers = NEW_ARRAY(arena, Run, count);
  for (int slot = 0; slot < count; slot++) {
    Expr *item = NEW_ARRAY(arena, Expr, fold->count);
    for (int i = 0; i < fold->count; i++)
      item[i] = held[i][slot ^ (tiles->mirrored_run - 1)];
    registers[slot] = item;
  }
  return registers;
}

static void write_outputs(Kernel *kernel, const ScanTiles *tiles, const Window *window,
                          const Expr *carries) {
  const Problem *problem = tiles->problem;
  for (int i = 0; i < problem->output_count; i++) {
    const Output *output = &problem->outputs[i];
    Expr value = tile_at(kernel, window, in_scan_order(tiles, output->value));
    tile_store(kernel, window, output->buffer, in_scan_order(tiles, output->offset),
               expr_substitute(value, EXPR_PARAMETER, carries, problem->scan.fold.count));
  }
}

void scan_tiles_store(Kernel *kernel, const ScanTiles *tiles, const Run *registers) {
  Arena *arena = expr_arena(tiles->problem->pool);
  int count = layout_registers(&tiles->layout), carry_count = tiles->problem->scan.fold.count;
  Expr *carries = NEW_ARRAY(arena, Expr, carry_count), *held = NEW_ARRAY(arena, Expr, count);
  for (int i = 0; i < carry_count; i++) {
    for (int slot = 0; slot < count; slot++)
      held[slot] = registers[slot ^ (tiles->mirrored_run - 1)][i];
    carries[i] = tile_join(kernel, &tiles->layout, tile_axes(tiles), held);
  }
  if (tiles->skew)
    skew_store(kernel, tiles, carries);
  else
    access_tile(kernel, tiles, write_outputs, carries);
}
