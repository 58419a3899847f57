// From expressions over a whole space to tiles of it.
#include "support/numbers.h"
#include "tile/ir.h"

static Expr position(Kernel *kernel, const Window *window, int axis) {
  Expr within = expr_coordinate(kernel->pool, axis, kernel->shape.sizes[axis]);
  return window->origin[axis] ? index_add(window->origin[axis], within) : within;
}

typedef struct Guard {
  Kernel *kernel;
  const Window *window;
} Guard;

// Over the whole space, but with coordinates that may pass its end, so that the bounds do not fold.
static Expr inside_space(const Guard *guard, uint32_t axes) {
  ExprPool *pool = guard->kernel->pool;
  Expr inside = expr_bool(pool, true);
  for (int axis = 0; axis < TILE_MAX_RANK; axis++) {
    if (axes & AXIS_BIT(axis) && guard->kernel->shape.sizes[axis] > 1) {
      Expr anywhere = expr_coordinate(pool, axis, INT64_MAX);
      inside = expr_and(inside, index_below(anywhere, max64(guard->window->extents[axis], 1)));
    }
  }
  return inside;
}

// Only by the axes that it varies along, so that a row of biases is still one load a column.
static Expr guard_load(Expr node, void *guard) {
  if (node->op != EXPR_LOAD)
    return node;
  Expr condition = expr_and(node->operands[1], inside_space(guard, node->axes));
  return expr_load_if((int)node->number, node->type, node->operands[0], condition);
}

static Expr move_to_window(Kernel *kernel, const Window *window, Expr element) {
  Expr positions[TILE_MAX_RANK];
  for (int axis = 0; axis < TILE_MAX_RANK; axis++)
    positions[axis] = position(kernel, window, axis);
  return expr_substitute(element, EXPR_COORDINATE, positions, TILE_MAX_RANK);
}

Expr tile_at(Kernel *kernel, const Window *window, Expr element) {
  return move_to_window(kernel, window,
                        expr_rewrite(element, guard_load, &(Guard){kernel, window}));
}

Expr tile_inside(Kernel *kernel, const Window *window, uint32_t axes) {
  const KernelShape *shape = &kernel->shape;
  Expr inside = move_to_window(kernel, window, inside_space(&(Guard){kernel, window}, axes));
  for (int axis = 0; axis < TILE_MAX_RANK; axis++)
    if (axes & AXIS_BIT(axis) && kernel_trims(kernel, axis))
      inside = expr_and(inside, index_below(expr_coordinate(kernel->pool, axis, shape->sizes[axis]),
                                            shape->lengths[axis]));
  return inside;
}
