// How a tile lies in global memory: its grain for threads, and its tensor map for the copy engine.
#include "support/numbers.h"
#include "tile/passes/passes.h"

enum { VECTOR_BYTES = 16, LARGEST_BOX = 256 };

Grain grain_of_access(const Kernel *kernel, Expr offset, Expr condition, shunt_type_t type) {
  int axis = index_fastest_axis(offset);
  if (axis < 0)
    return (Grain){0, 0};
  int limit = (int)min64(kernel->shape.sizes[axis], VECTOR_BYTES / shunt_type_bytes(type));
  return (Grain){axis, index_vector_width(offset, condition, axis, limit)};
}

Grain grain_of_loads(const Kernel *kernel, Expr value, int ignored_axis) {
  Grain best = {0, 0};
  int best_rank = 0;
  ExprList nodes = expr_nodes(&value, 1);
  for (int i = 0; i < nodes.count; i++) {
    Expr load = nodes.items[i];
    if (load->op != EXPR_LOAD)
      continue;
    Grain grain = grain_of_access(kernel, load->operands[0], load->operands[1], load->type);
    int rank = __builtin_popcount(load->operands[0]->axes);
    if (grain.width && grain.axis != ignored_axis &&
        (rank > best_rank || (rank == best_rank && grain.width > best.width))) {
      best = grain;
      best_rank = rank;
    }
  }
  return best;
}

typedef struct Dimension {
  int64_t extent, stride; // In elements.
  int box;
  Expr corner;
} Dimension;

static bool add_dimension(Dimension dimension, TensorMap *map, Bulk *bulk) {
  int64_t extent = max64(dimension.extent, 1), stride = dimension.stride * map->element_bytes;
  if (extent == 1) // Any stride would do, and the view has none.
    stride = map->rank ? round_up(map->strides[0] * map->extents[0], 16) : map->element_bytes;
  bool fits = map->rank ? stride > 0 && stride % 16 == 0 && stride < INT64_C(1) << 40
                        : stride == map->element_bytes;
  if (!fits || map->rank == TENSOR_MAP_MAX_RANK || extent > INT32_MAX / 2 ||
      dimension.box > LARGEST_BOX)
    return false;
  map->extents[map->rank] = extent;
  map->strides[map->rank] = stride;
  map->box[map->rank] = dimension.box;
  bulk->corner[map->rank++] = dimension.corner;
  return true;
}

static Dimension along_axis(Kernel *kernel, const Strides *strides, const Window *window, int axis,
                            int box) {
  Expr origin = window->origin[axis];
  return (Dimension){window->extents[axis], strides->along[axis], box,
                     origin ? origin : tile_constant(kernel, 0)};
}

typedef LIST(Dimension) Dimensions;

// A term that is the same all over the tile, like the head of a batch that counts heads too, can be
// a dimension of its own. Returns the offset without those.
static Expr take_digits(Kernel *kernel, Expr offset, const Window *window, Dimensions *out_digits) {
  Expr rest = offset;
  for (int i = 0; offset->op == EXPR_SUM && i < offset->operand_count; i++) {
    Expr term = offset->operands[i];
    if (term->op == EXPR_COORDINATE || term->min < 0 || term->max >= INT32_MAX)
      continue;
    Expr corner = tile_at(kernel, window, term);
    if (corner->axes)
      continue;
    PUSH(kernel->arena, out_digits, (Dimension){term->max + 1, offset->weights[i], 1, corner});
    rest = index_subtract(rest, index_scale(term, offset->weights[i]));
  }
  return rest;
}

bool plan_bulk(Kernel *kernel, int buffer, Expr offset, const Window *window,
               const SharedLayout *box, Bulk *out_bulk) {
  Dimensions digits = {0}, all = {0};
  Strides strides;
  if (!index_strides(take_digits(kernel, offset, window, &digits), &strides))
    return false;
  int bytes = shunt_type_bytes(box->type), row_bytes = shared_row_bytes(box);
  TensorMap map = {
      .offset = strides.offset * bytes, .element_bytes = bytes, .swizzle_bytes = row_bytes};
  if (map.offset < 0 || map.offset % BUFFER_ALIGNMENT || row_bytes < 32 || !box->outer_size ||
      box->outer_size % 8)
    return false;

  PUSH(kernel->arena, &all,
       along_axis(kernel, &strides, window, box->inner_axis, row_bytes / bytes));
  PUSH(kernel->arena, &all, along_axis(kernel, &strides, window, box->outer_axis, box->outer_size));
  for (int axis = TILE_MAX_RANK - 1; axis >= 0; axis--)
    if (strides.along[axis] && axis != box->inner_axis && axis != box->outer_axis)
      PUSH(kernel->arena, &all, along_axis(kernel, &strides, window, axis, 1));
  for (int i = 0; i < digits.count; i++)
    PUSH(kernel->arena, &all, digits.items[i]);
  double tensor_bytes = bytes;
  for (int i = 0; i < all.count; i++) {
    if (!add_dimension(all.items[i], &map, out_bulk))
      return false;
    tensor_bytes *= (double)map.extents[i];
  }
  out_bulk->outgrows_l2 = tensor_bytes > (double)kernel->target->l2_bytes;

  map.slot = kernel_slot(kernel, buffer);
  out_bulk->rank = map.rank;
  out_bulk->map = kernel->tensor_maps.count;
  PUSH(kernel->arena, &kernel->tensor_maps, map);
  return true;
}
