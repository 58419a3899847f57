// How each operand comes into shared memory, and which instructions multiply it.
#include "support/numbers.h"
#include "tile/passes/passes.h"

enum {
  FETCH_WARPS = 4,      // Registers are handed back a warpgroup at a time.
  LOADS_IN_FLIGHT = 16, // A thread. More would spill where each needs its own address.
  BYTES_IN_FLIGHT = 128,
};

static SharedLayout shared_layout(const Kernel *kernel, const Fetch *fetch, Grain grain) {
  const DotOperand *operand = &fetch->operand;
  bool side_inner = grain.width && grain.axis == operand->side_axis &&
                    !tile_wants_depth_inner(kernel->target, operand->format);
  int inner = side_inner ? operand->side_axis : operand->depth_axis;
  int outer = side_inner ? operand->depth_axis : operand->side_axis;
  return (SharedLayout){fetch->value->type, inner, outer, kernel->shape.sizes[inner],
                        kernel->shape.sizes[outer]};
}

// It lies as it does in memory. An axis that it lacks is -1.
static SharedLayout streamed_layout(const Kernel *kernel, const Fetch *fetch, Grain grain) {
  SharedLayout layout = {fetch->value->type, -1, -1, 1, 1};
  if (!fetch->axes)
    return layout;
  layout.inner_axis = grain.width ? grain.axis : floor_log2(fetch->axes);
  layout.inner_size = kernel->shape.sizes[layout.inner_axis];
  if (fetch->axes != AXIS_BIT(layout.inner_axis)) {
    layout.outer_axis = floor_log2(fetch->axes & ~AXIS_BIT(layout.inner_axis));
    layout.outer_size = kernel->shape.sizes[layout.outer_axis];
  }
  return layout;
}

static bool is_small(const Fetch *fetch) {
  return __builtin_popcount(fetch->axes) < 2;
}

static bool try_bulk(Kernel *kernel, const Fetch *fetch, const Window *window, SharedLayout box,
                     Bulk *out_bulk) {
  Expr load = fetch->operand.element;
  box.outer_size /= fetch_sharers(kernel, fetch);
  if (!kernel->specialised || load->op != EXPR_LOAD || !expr_is_true(load->operands[1]) ||
      !plan_bulk(kernel, (int)load->number, load->operands[0], window, &box, out_bulk))
    return false;
  kernel->tensor_maps.items[out_bulk->map].round_to_tf32 = fetch->operand.format == FORMAT_TF32;
  return true;
}

// What holds the first `length` of an operand's side: whole panels, or whole groups of 8 rows for
// each block that shares the fetch.
static SharedLayout first_part(const Kernel *kernel, const Fetch *fetch, int64_t length) {
  SharedLayout part = fetch->shared;
  if (part.inner_axis == fetch->operand.side_axis)
    part.inner_size = (int)round_up(length, shared_row_bytes(&part) / shunt_type_bytes(part.type));
  else
    part.outer_size = (int)round_up(length, (int64_t)8 * fetch_sharers(kernel, fetch));
  return part;
}

static const Edge *plan_edge(Kernel *kernel, const Fetch *fetch) {
  enum { FEWEST_ROWS_SAVED = 16 };
  int side = fetch->operand.side_axis, length = kernel->shape.lengths[side];
  Window window = fetch->window;
  if (!fetch->operand.junk_past_side || !window.origin[side])
    return NULL;
  Edge edge = {.start = (window.extents[side] - 1) / length * length};
  edge.part = first_part(kernel, fetch, window.extents[side] - edge.start);
  bool may_lie_outside = window.origin[side]->max > edge.start; // As a cluster's last block can.
  int saved = shared_size_along(&fetch->shared, side) - shared_size_along(&edge.part, side);
  if (saved < FEWEST_ROWS_SAVED && !may_lie_outside)
    return NULL;
  window.origin[side] = tile_constant(kernel, edge.start);
  return try_bulk(kernel, fetch, &window, edge.part, &edge.bulk)
             ? arena_copy(kernel->arena, &edge, sizeof edge)
             : NULL;
}

static bool can_copy_async(const Kernel *kernel, const Fetch *fetch) {
  Expr load = fetch->value;
  if (kernel->specialised || !target_has(kernel->target, FEATURE_ASYNC_COPY) ||
      load->op != EXPR_LOAD || !fetch->axes)
    return false;
  int axis = fetch->shared.inner_axis, bytes = shunt_type_bytes(load->type);
  Expr wanted = expr_and(load->operands[1], fetch->inside);
  int run = layout_run(&fetch->layout, axis, 16 / bytes);
  return index_vector_width(load->operands[0], wanted, axis, run) * bytes >= 4;
}

// What is read for each element of the tile.
static int source_bytes(const Fetch *fetch, uint32_t axes) {
  ExprList nodes = expr_nodes(&fetch->value, 1);
  int bytes = 0;
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_LOAD && nodes.items[i]->axes == axes)
      bytes += shunt_type_bytes(nodes.items[i]->type);
  return bytes ? bytes : shunt_type_bytes(fetch->value->type);
}

static int fetching_threads(const Kernel *kernel, bool aside) {
  if (!kernel->specialised)
    return kernel_threads(kernel);
  return (aside ? 1 : FETCH_WARPS) * kernel->target->lanes;
}

static void plan_threads(Kernel *kernel, Fetch *fetch, Grain grain, bool once) {
  const SharedLayout *shared = &fetch->shared;
  bool aside = kernel->specialised && is_small(fetch) && kernel->fetch_threads == 1;
  int threads = fetch->threads = fetching_threads(kernel, aside);
  uint32_t axes = fetch->axes;
  Grain written = {axes ? shared->inner_axis : 0,
                   (int)max64(1, 8 / shunt_type_bytes(shared->type))};
  if (!grain.width)
    grain = written;
  fetch->layout = layout_coalesced(kernel->shape.sizes, axes, threads, grain, written);
  fetch->rounds = 1;
  fetch->transfer = can_copy_async(kernel, fetch) ? TRANSFER_ASYNC : TRANSFER_THREADS;
  if (fetch->transfer == TRANSFER_ASYNC)
    return;
  if (aside) {
    fetch->held = kernel->has_side_warp = true;
    return;
  }

  kernel->fetch_threads = threads;
  int64_t in_flight =
      min64((int64_t)LOADS_IN_FLIGHT * grain.width, BYTES_IN_FLIGHT / source_bytes(fetch, axes));
  fetch->rounds =
      (int)next_power_of_two(ceil_div(layout_registers(&fetch->layout), max64(in_flight, 1)));
  fetch->held = !kernel->specialised && fetch->rounds == 1 && !once;
  kernel->facts.holds_fetches |= fetch->held;
  kernel->facts.fetch_rounds += fetch->held || once ? 0 : fetch->rounds;
  fetch->layout =
      layout_coalesced(kernel->shape.sizes, axes, threads * fetch->rounds, grain, written);
}

static Refusal plan_fetch(Kernel *kernel, Fetch *fetch, Channel *channel) {
  if (kernel->shape.cluster > 1 && !kernel->specialised)
    return "a cluster can fetch only with warps of its own for that";
  if (channel->once && !kernel->specialised)
    channel->stages = 1;
  Grain grain = grain_of_loads(kernel, fetch->value, -1);
  fetch->shared = (fetch->variable ? streamed_layout : shared_layout)(kernel, fetch, grain);
  if (!is_small(fetch) && (shared_row_bytes(&fetch->shared) < 16 || fetch->shared.outer_size < 8))
    return "an operand's tile needs at least 8 rows of 16 bytes";
  // Threads write a whole tile, but the copy engine need not.
  int side = fetch->operand.side_axis;
  SharedLayout used = fetch->shared;
  if (!fetch->variable && kernel_trims(kernel, side))
    used = first_part(kernel, fetch, kernel->shape.lengths[side]);
  if (!is_small(fetch) && shared_bytes(&used) <= shared_bytes(&fetch->shared) &&
      try_bulk(kernel, fetch, &fetch->window, used, &fetch->bulk)) {
    fetch->shared = used;
    fetch->transfer = TRANSFER_BULK;
    fetch->edge = plan_edge(kernel, fetch);
  } else {
    plan_threads(kernel, fetch, grain, channel->once);
  }
  return NULL;
}

static Refusal plan_each(Kernel *kernel, bool small) {
  Refusal refusal = NULL;
  for (int i = 0, operands = 0; i < kernel->statements.count && !refusal; i++) {
    Statement *statement = kernel->statements.items[i];
    if (statement->kind != STATEMENT_FETCH)
      continue;
    Fetch *fetch = statement->fetch;
    if (is_small(fetch) == small) {
      refusal = plan_fetch(kernel, fetch, statement->parent->loop.channel);
      if (!fetch->variable)
        kernel->facts.threaded_fetches |= (uint32_t)(fetch->transfer == TRANSFER_THREADS)
                                          << operands++;
    }
  }
  return refusal;
}

static Refusal check_lengths(const Kernel *kernel, const Dot *dot, const DotUnit *unit) {
  int columns = dot->right->operand.side_axis;
  if (kernel_trims(kernel, dot->left->operand.side_axis) ||
      kernel_trims(kernel, dot->left->operand.depth_axis) ||
      (kernel_trims(kernel, columns) && !unit->column_grain))
    return "tile sizes must be powers of two, but for the columns of wgmma";
  if (kernel_trims(kernel, columns) && kernel->shape.lengths[columns] % unit->column_grain)
    return arena_format(kernel->arena, "the columns must be a multiple of %d", unit->column_grain);
  return NULL;
}

static Refusal plan_dot(Kernel *kernel, const Dot *dot) {
  const DotUnit *unit = backend_dot_unit(kernel->target, dot->left->operand.format);
  if (!unit)
    return arena_format(kernel->arena, "%s cannot multiply these types", kernel->target->name);
  dot->accumulator->unit = unit;
  kernel->specialised |= unit->asynchronous;
  if (fetch_is_in_registers(dot->left))
    dot->left->shared = shared_layout(kernel, dot->left, (Grain){0, 0});
  return check_lengths(kernel, dot, unit);
}

Refusal plan_fetches(Kernel *kernel) {
  Refusal refusal = NULL;
  for (int i = 0; i < kernel->statements.count && !refusal; i++)
    if (kernel->statements.items[i]->kind == STATEMENT_DOT)
      refusal = plan_dot(kernel, &kernel->statements.items[i]->dot);
  if (!refusal && kernel->shape.teams > 1 && !kernel->specialised)
    return "only kernels with warps of their own for fetching have teams";

  kernel->fetch_threads = 1;
  kernel->facts.launch.threads =
      (kernel_computing_warps(kernel) + (kernel->specialised ? FETCH_WARPS : 0)) *
      kernel->target->lanes;
  // Who takes the small fetches depends on whether the large ones leave a warp idle.
  refusal = refusal ? refusal : plan_each(kernel, false);
  return refusal ? refusal : plan_each(kernel, true);
}
