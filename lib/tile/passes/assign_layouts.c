// A dot's accumulator lies as its instructions want. Other tiles follow a variable that they read,
// or else the grain of the memory that they touch.
#include "support/numbers.h"
#include "tile/passes/passes.h"

enum { MOST_ELEMENTS_A_THREAD = 256 };

static const Layout *keep(Kernel *kernel, Layout layout) {
  return arena_copy(kernel->arena, &layout, sizeof layout);
}

static ExprList nodes_of(Kernel *kernel, const Statement *statement) {
  ExprList roots = statement_expressions(kernel, statement);
  return expr_nodes(roots.items, roots.count);
}

// Where dots are chained every tile meets an accumulator sooner or later, and so lies as one does.
static const Layout *accumulator_layout(Kernel *kernel, uint32_t axes) {
  for (int i = 0; i < kernel->variables.count && kernel->chained; i++) {
    const Variable *variable = kernel->variables.items[i];
    if (variable->unit && !(axes & ~variable->name->axes))
      return axes == variable->name->axes ? variable->layout
                                          : keep(kernel, layout_project(variable->layout, axes));
  }
  return NULL;
}

static const Layout *inherited_layout(Kernel *kernel, const Statement *statement, uint32_t axes) {
  ExprList nodes = nodes_of(kernel, statement);
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_VARIABLE && nodes.items[i]->axes == axes)
      return kernel_variable(kernel, nodes.items[i])->layout;
  return accumulator_layout(kernel, axes);
}

static const Layout *coalesced_layout(Kernel *kernel, uint32_t axes, Grain written, Expr value) {
  Grain read = grain_of_loads(kernel, value, -1), first = written.width ? written : read;
  if (!first.width)
    first = (Grain){axes ? floor_log2(axes) : 0, 1};
  else if (read.axis == first.axis) // Narrow inputs still deserve wide loads, within reason.
    first.width = (int)max64(first.width, min64(read.width, 2 * (int64_t)first.width));
  Grain second = grain_of_loads(kernel, value, first.axis);
  return keep(kernel,
              layout_coalesced(kernel->shape.sizes, axes, kernel_threads(kernel), first, second));
}

Layout tile_natural_layout(Kernel *kernel, uint32_t axes, Expr value) {
  return *coalesced_layout(kernel, axes, (Grain){0, 0}, value);
}

static Refusal check_reads(Kernel *kernel, const Statement *statement, const Layout *layout) {
  if (!is_power_of_two(kernel->shape.warps))
    return "tiles need a power of two of warps";
  if (layout_registers(layout) > MOST_ELEMENTS_A_THREAD)
    return "the tile is too large for the block's registers";
  ExprList nodes = nodes_of(kernel, statement);
  for (int i = 0; i < nodes.count; i++) {
    if (nodes.items[i]->op != EXPR_VARIABLE || !nodes.items[i]->axes)
      continue;
    Layout wanted = layout_project(layout, nodes.items[i]->axes);
    if (!layout_equal(&wanted, kernel_variable(kernel, nodes.items[i])->layout))
      return "a statement reads tiles that lie differently";
  }
  return NULL;
}

static Refusal lay_out_assignment(Kernel *kernel, Statement *statement) {
  Variable *variable = statement->assign.variable;
  uint32_t axes = variable->name->axes;
  if (!axes)
    return NULL;
  if (!variable->layout)
    variable->layout = inherited_layout(kernel, statement, axes);
  if (!variable->layout)
    variable->layout = coalesced_layout(kernel, axes, (Grain){0, 0}, statement->assign.value);
  return check_reads(kernel, statement, variable->layout);
}

static Refusal lay_out_reduction(Kernel *kernel, const Reduction *reduction) {
  const Layout *layout = kernel_variable(kernel, reduction->tile)->layout;
  if (bases_on_axes(&layout->threads, AXIS_BIT(reduction->axis)) >= (uint32_t)kernel->target->lanes)
    return "a reduced axis lies across warps";
  reduction->result->layout = keep(kernel, layout_project(layout, reduction->result->name->axes));
  return NULL;
}

// The layout in which a dot wants all of an operand that has these axes in registers, or NULL.
static const Layout *operand_layout(Kernel *kernel, uint32_t axes) {
  for (int i = 0; i < kernel->statements.count; i++) {
    const Dot *dot = &kernel->statements.items[i]->dot;
    if (kernel->statements.items[i]->kind != STATEMENT_DOT || !fetch_is_in_registers(dot->left) ||
        dot->left->axes != axes || !dot->accumulator->unit->left_layout)
      continue;
    Layout layout = dot->accumulator->unit->left_layout(kernel, dot);
    int depth = dot->left->operand.depth_axis;
    for (int step = 1; step < kernel->shape.sizes[depth]; step *= 2)
      if (!bases_find(&layout.registers, depth, step) && !bases_find(&layout.threads, depth, step))
        bases_add(&layout.registers, depth, step);
    return keep(kernel, layout);
  }
  return NULL;
}

static void lay_out_stream(Kernel *kernel, const Fetch *fetch) {
  if (!fetch->variable)
    return;
  fetch->variable->layout = accumulator_layout(kernel, fetch->axes);
  // One that becomes an operand does so in the registers that are counted for that.
  if (!fetch->variable->layout && (fetch->variable->layout = operand_layout(kernel, fetch->axes)) &&
      shunt_type_bytes(fetch->value->type) <= 2)
    return;
  if (!fetch->variable->layout)
    fetch->variable->layout = coalesced_layout(kernel, fetch->axes, (Grain){0, 0}, fetch->value);
  if (__builtin_popcount(fetch->axes) == 2)
    kernel->tile_registers += layout_registers(fetch->variable->layout) *
                              (int)max64(shunt_type_bytes(fetch->value->type), 2) / 4;
}

static bool lines_up(const Layout *held, const Layout *wanted) {
  for (int bit = 0; bit < wanted->registers.count; bit++)
    if (!bases_find(&held->registers, wanted->registers.of[bit].axis,
                    wanted->registers.of[bit].step))
      return false;
  return layout_equal(&(Layout){.threads = held->threads}, &(Layout){.threads = wanted->threads});
}

static Refusal lay_out_operand(Kernel *kernel, const Dot *dot) {
  Fetch *left = dot->left;
  if (!fetch_is_in_registers(left))
    return NULL;
  const Layout *held = left->variable->layout, *sums = dot->accumulator->layout;
  for (int bit = floor_log2(kernel->target->lanes); bit < held->threads.count; bit++)
    if (held->threads.of[bit].axis != left->operand.side_axis ||
        held->threads.of[bit].step != sums->threads.of[bit].step)
      return "an operand's rows are in other warps than its product's";
  const DotUnit *unit = dot->accumulator->unit;
  if (unit->left_layout) {
    Layout wanted = unit->left_layout(kernel, dot);
    left->transfer = lines_up(held, &wanted) ? TRANSFER_NONE : TRANSFER_RELAY;
  }
  int bytes = shunt_type_bytes(left->value->type);
  left->variable->packed = bytes == 2 && held->registers.count;
  kernel->tile_registers += layout_registers(held) / (left->variable->packed ? 2 : 1);
  return NULL;
}

static Refusal lay_out_store(Kernel *kernel, Statement *statement) {
  Store *store = statement->store;
  uint32_t axes = store->offset->axes | store->value->axes | store->inside->axes;
  store->layout = axes ? inherited_layout(kernel, statement, axes) : NULL;
  if (!store->layout) {
    Grain written = grain_of_access(kernel, store->offset, store->inside, store->value->type);
    store->layout = coalesced_layout(kernel, axes, written, store->value);
  }
  return check_reads(kernel, statement, store->layout);
}

static Refusal lay_out_dot(Kernel *kernel, const Dot *dot) {
  Layout layout = {0};
  Refusal refusal = dot->accumulator->unit->accumulator_layout(kernel, dot, &layout);
  dot->accumulator->layout = keep(kernel, layout);
  int words = (int)ceil_div(shunt_type_bytes(dot->accumulator->name->type), 4);
  int columns = dot->right->operand.side_axis;
  kernel->tile_registers += layout_registers(&layout) * words * kernel->shape.lengths[columns] /
                            kernel->shape.sizes[columns];
  return refusal;
}

// Chained dots count their operands too. What they leave over was found by audits: operands that
// are fetched through registers take some, in the same warps or from the block's pool.
static int most_tile_registers(const Kernel *kernel) {
  if (!kernel->chained)
    return kernel->specialised && kernel->fetch_threads == 1 ? MOST_SUM_REGISTERS
                                                             : USUAL_SUM_REGISTERS;
  if (kernel->specialised && kernel->shape.warps == WARPGROUP_WARPS && !kernel->shape.overlap)
    return 224;
  bool by_threads =
      kernel->specialised ? kernel->fetch_threads > 1 : kernel->facts.threaded_fetches;
  return by_threads && kernel->target->lanes == 32 ? 168 : 208;
}

static Refusal check_registers(const Kernel *kernel) {
  int most = most_tile_registers(kernel);
  if (kernel->tile_registers <= most)
    return NULL;
  return arena_format(kernel->arena, "the %s %d registers a thread; %d is the most",
                      kernel->chained ? "tiles need" : "accumulator needs", kernel->tile_registers,
                      most);
}

static Refusal lay_out(Kernel *kernel, Statement *statement) {
  switch (statement->kind) {
  case STATEMENT_ASSIGN:
    return lay_out_assignment(kernel, statement);
  case STATEMENT_REDUCE:
    return lay_out_reduction(kernel, &statement->reduction);
  case STATEMENT_STORE:
    return lay_out_store(kernel, statement);
  case STATEMENT_FETCH:
    lay_out_stream(kernel, statement->fetch);
    return NULL;
  case STATEMENT_DOT:
    return lay_out_operand(kernel, &statement->dot);
  case STATEMENT_OPERATION:
    return statement->operation.layout ? check_reads(kernel, statement, statement->operation.layout)
                                       : NULL;
  default:
    return NULL;
  }
}

Refusal assign_layouts(Kernel *kernel) {
  Refusal refusal = NULL;
  for (int i = 0; i < kernel->statements.count && !refusal; i++)
    if (kernel->statements.items[i]->kind == STATEMENT_DOT)
      refusal = lay_out_dot(kernel, &kernel->statements.items[i]->dot);
  refusal = refusal ? refusal : check_registers(kernel);
  for (int i = 0; i < kernel->statements.count && !refusal; i++)
    refusal = lay_out(kernel, kernel->statements.items[i]);
  return refusal ? refusal : check_registers(kernel);
}
