// The calls of the tile language, each adding a statement.
#include "tile/build.h"

#include "support/numbers.h"
#include "tile/backend.h"

void build_misuse(Kernel *kernel, Refusal refusal) {
  if (!kernel->refusal)
    kernel->refusal = refusal;
}

Variable *build_variable(Kernel *kernel, shunt_type_t type, uint32_t axes) {
  Variable *variable = NEW(kernel->arena, Variable);
  variable->name = expr_variable(kernel->pool, kernel->variables.count, type, axes);
  PUSH(kernel->arena, &kernel->variables, variable);
  return variable;
}

static Variable *add_index(Kernel *kernel, int64_t count) {
  Variable *index = build_variable(kernel, SHUNT_I64, 0);
  index->name = expr_bounded(index->name, 0, max64(count - 1, 0));
  index->steers = true;
  return index;
}

Statement *build_statement(Kernel *kernel, Statement statement) {
  Statement *added = arena_copy(kernel->arena, &statement, sizeof statement);
  Block *block = kernel->open ? &kernel->open->body : &kernel->body;
  added->parent = kernel->open;
  *(block->last ? &block->last->next : &block->first) = added;
  block->last = added;
  PUSH(kernel->arena, &kernel->statements, added);
  return added;
}

// Whether the fetching side, which knows only loops and their indices, can compute this here.
static bool steers(const Kernel *kernel, Expr value) {
  const Statement *open = kernel->open;
  if (open &&
      (open->kind == STATEMENT_IF || open->kind == STATEMENT_WHILE || !open->loop.index->steers))
    return false;
  ExprList nodes = expr_nodes(&value, 1);
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_VARIABLE
            ? !kernel_variable(kernel, nodes.items[i])->steers
            : nodes.items[i]->op == EXPR_LOAD && nodes.items[i]->number < 0)
      return false;
  return true;
}

void tile_fit_shape(KernelShape *shape, const int *lengths, int rank) {
  for (int axis = 0; axis < rank; axis++) {
    shape->lengths[axis] = lengths[axis];
    shape->sizes[axis] = (int)next_power_of_two(lengths[axis]);
  }
}

Kernel *tile_kernel(ExprPool *pool, const Target *target, KernelShape shape) {
  Kernel *kernel = NEW(expr_arena(pool), Kernel);
  *kernel = (Kernel){.pool = pool, .arena = expr_arena(pool), .target = target, .shape = shape};
  kernel->backend = backend_for(target);
  kernel->shape.cluster = (int)max64(shape.cluster, 1);
  kernel->shape.teams = (int)max64(shape.teams, 1);
  kernel->written.arena = kernel->arena;
  kernel->cluster_rank = add_index(kernel, kernel->shape.cluster);
  kernel->thread = add_index(kernel, (int64_t)shape.warps * target->lanes);
  kernel->thread->steers = false;
  for (int axis = 0; axis < TILE_MAX_RANK; axis++) {
    kernel->shape.sizes[axis] = (int)max64(shape.sizes[axis], 1);
    if (!shape.lengths[axis])
      kernel->shape.lengths[axis] = kernel->shape.sizes[axis];
    if (!is_power_of_two(kernel->shape.sizes[axis]))
      build_misuse(kernel, "tile sizes must be powers of two");
  }
  if (shape.warps < 1 || shape.warps > 1024 / target->lanes)
    build_misuse(kernel, "a block has from one warp to 1024 threads");
  if (!is_power_of_two(kernel->shape.cluster) || shape.cluster > 8)
    build_misuse(kernel, "a cluster has 1, 2, 4 or 8 blocks");
  if (shape.teams > 2)
    build_misuse(kernel, "a block has one team or two");
  if (shape.cluster > 1 && !target_has(target, FEATURE_CLUSTERS))
    build_misuse(kernel, arena_format(kernel->arena, "%s has no clusters", target->name));
  return kernel;
}

Expr tile_constant(Kernel *kernel, int64_t index) {
  return index_constant(kernel->pool, index);
}

Expr tile_cluster_rank(Kernel *kernel) {
  return kernel->shape.cluster > 1 ? kernel->cluster_rank->name : tile_constant(kernel, 0);
}

void tile_assign_within(Kernel *kernel, Expr variable, Expr value, Accuracy accuracy) {
  if (value->type != variable->type || value->axes & ~variable->axes)
    build_misuse(kernel, "a variable is assigned a value of another type or shape");
  Assign assign = {kernel_variable(kernel, variable), value, accuracy};
  build_statement(kernel, (Statement){STATEMENT_ASSIGN, .assign = assign});
}

void tile_assign(Kernel *kernel, Expr variable, Expr value) {
  tile_assign_within(kernel, variable, value, ACCURACY_FULL);
}

Expr tile_let(Kernel *kernel, Expr value) {
  if (expr_is_constant(value))
    return value;
  Variable *variable = build_variable(kernel, value->type, value->axes);
  variable->name = expr_bounded(variable->name, value->min, value->max);
  variable->steers = !value->axes && steers(kernel, value);
  tile_assign(kernel, variable->name, value);
  return variable->name;
}

static Expr as_variable(Kernel *kernel, uint32_t axes, Expr value) {
  bool is_one = value->op == EXPR_VARIABLE && value->axes == axes;
  return is_one ? value : tile_variable(kernel, axes, value);
}

Expr tile_reduce(Kernel *kernel, ExprOp op, int axis, Expr tile) {
  if (type_bits(tile->type) != 32)
    build_misuse(kernel, "a reduced tile must have elements of 32 bits");
  Reduction reduction = {build_variable(kernel, tile->type, tile->axes & ~AXIS_BIT(axis)),
                         as_variable(kernel, tile->axes | AXIS_BIT(axis), tile), op, axis};
  build_statement(kernel, (Statement){STATEMENT_REDUCE, .reduction = reduction});
  return reduction.result->name;
}

Expr tile_variable(Kernel *kernel, uint32_t axes, Expr initial) {
  Expr name = build_variable(kernel, initial->type, axes)->name;
  tile_assign(kernel, name, initial);
  return name;
}

void tile_store(Kernel *kernel, const Window *window, int buffer, Expr offset, Expr value) {
  // An axis of extent 1 is in no offset, yet its tile may be wider.
  Store store = {.buffer = buffer,
                 .window = *window,
                 .whole_offset = offset,
                 .offset = tile_at(kernel, window, offset),
                 .value = value,
                 .inside = tile_inside(kernel, window, offset->axes | value->axes)};
  build_statement(kernel, (Statement){STATEMENT_STORE,
                                      .store = arena_copy(kernel->arena, &store, sizeof store)});
}

static Expr begin_loop(Kernel *kernel, StatementKind kind, Expr count, Channel *channel) {
  Variable *index = add_index(kernel, count->max);
  index->steers = steers(kernel, count);
  if (count->axes)
    build_misuse(kernel, "a loop's count is a tile");
  kernel->open =
      build_statement(kernel, (Statement){kind, .loop = {NULL, index, count, .channel = channel}});
  kernel->open->loop.body = &kernel->open->body;
  return count->max > 1 ? index->name : tile_constant(kernel, 0);
}

Expr tile_begin_items(Kernel *kernel, int64_t count) {
  if (kernel->open || kernel->facts.items || count < 1)
    build_misuse(kernel, "a kernel has one loop over items, outermost and not empty");
  kernel->facts.items = count;
  return begin_loop(kernel, STATEMENT_ITEMS, tile_constant(kernel, count), NULL);
}

Expr tile_begin_for(Kernel *kernel, Expr count) {
  return begin_loop(kernel, STATEMENT_FOR, count, NULL);
}

Expr tile_begin_rolled(Kernel *kernel, Expr count) {
  Expr index = tile_begin_for(kernel, count);
  kernel->open->loop.rolled = true;
  return index;
}

static Expr begin_channel(Kernel *kernel, Expr count, Channel channel) {
  Expr index = begin_loop(kernel, STATEMENT_PIPELINE, count,
                          arena_copy(kernel->arena, &channel, sizeof channel));
  if (count->min < 1 || !kernel->open->loop.index->steers)
    build_misuse(kernel, "a pipeline's count must be positive and follow from loop indices");
  return index;
}

Expr tile_begin_pipeline(Kernel *kernel, Expr count, int stages) {
  if (stages < 2 || stages > 16)
    build_misuse(kernel, "a pipeline has 2 to 16 stages");
  return begin_channel(kernel, count, (Channel){.stages = stages});
}

Expr tile_begin_holding(Kernel *kernel, int stages) {
  if (stages < 1 || stages > 2)
    build_misuse(kernel, "a held operand has 1 or 2 stages");
  return begin_channel(kernel, tile_constant(kernel, 1), (Channel){.stages = stages, .once = true});
}

Expr tile_end(Kernel *kernel) {
  kernel->open = kernel->open->parent;
  return NULL;
}

static uint32_t operand_axes(DotOperand operand) {
  return AXIS_BIT(operand.side_axis) | AXIS_BIT(operand.depth_axis);
}

static Fetch *add_fetch(Kernel *kernel, const Window *window, DotOperand operand, uint32_t axes) {
  Fetch fetch = {.operand = operand,
                 .window = *window,
                 .axes = axes,
                 .value = tile_at(kernel, window, operand.element),
                 .inside = tile_inside(kernel, window, axes)};
  Fetch *added = arena_copy(kernel->arena, &fetch, sizeof fetch);
  build_statement(kernel, (Statement){STATEMENT_FETCH, .fetch = added});
  if (kernel->open && kernel->open->kind == STATEMENT_PIPELINE && steers(kernel, fetch.value))
    PUSH(kernel->arena, &kernel->open->loop.channel->fetches, added);
  else
    build_misuse(kernel, "a fetch must stand in a pipelined loop and follow from loop indices");
  return added;
}

Fetched tile_fetch(Kernel *kernel, const Window *window, DotOperand operand) {
  return add_fetch(kernel, window, operand, operand_axes(operand));
}

Expr tile_stream(Kernel *kernel, const Window *window, Expr element) {
  uint32_t axes = tile_at(kernel, window, element)->axes;
  if (__builtin_popcount(axes) > 2)
    build_misuse(kernel, "a streamed tile has at most two axes");
  Fetch *fetch = add_fetch(kernel, window, (DotOperand){.element = element}, axes);
  fetch->variable = build_variable(kernel, element->type, axes);
  return fetch->variable->name;
}

Fetched tile_operand(Kernel *kernel, DotOperand operand) {
  Fetch fetch = {.operand = operand, .axes = operand_axes(operand), .transfer = TRANSFER_RELAY};
  fetch.value = as_variable(kernel, fetch.axes, operand.element);
  fetch.variable = kernel_variable(kernel, fetch.value);
  kernel->chained = true;
  return arena_copy(kernel->arena, &fetch, sizeof fetch);
}

static uint32_t side_axes(Fetched left, Fetched right) {
  return AXIS_BIT(left->operand.side_axis) | AXIS_BIT(right->operand.side_axis);
}

static void add_dot(Kernel *kernel, Expr accumulator, Fetched left, Fetched right, bool from_zero) {
  if (accumulator->axes != side_axes(left, right) ||
      left->operand.depth_axis != right->operand.depth_axis)
    build_misuse(kernel, "a dot's axes do not match");
  if (fetch_is_in_registers(right))
    build_misuse(kernel, "a dot's right operand must be fetched");
  Dot dot = {kernel_variable(kernel, accumulator), left, right, .from_zero = from_zero};
  build_statement(kernel, (Statement){STATEMENT_DOT, .dot = dot});
}

void tile_dot(Kernel *kernel, Expr accumulator, Fetched left, Fetched right) {
  add_dot(kernel, accumulator, left, right, false);
}

Expr tile_product(Kernel *kernel, Fetched left, Fetched right) {
  Expr sum = tile_variable(kernel, side_axes(left, right), expr_zero(kernel->pool, SHUNT_F32));
  add_dot(kernel, sum, left, right, true);
  return sum;
}
