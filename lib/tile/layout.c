#include "tile/layout.h"

#include "support/numbers.h"

void bases_add(Bases *bases, int axis, int step) {
  if (bases->count < MAX_BASES)
    bases->of[bases->count++] = (Basis){step ? axis : 0, step};
}

void bases_add_span(Bases *bases, int axis, int first, int limit) {
  for (int step = first; step < limit; step *= 2)
    bases_add(bases, axis, step);
}

uint32_t bases_find(const Bases *bases, int axis, int step) {
  for (int bit = 0; bit < bases->count; bit++)
    if (bases->of[bit].axis == axis && bases->of[bit].step == step)
      return UINT32_C(1) << bit;
  return 0;
}

static bool moves_along(Basis basis, uint32_t axes) {
  return basis.step && (axes & AXIS_BIT(basis.axis));
}

uint32_t bases_on_axes(const Bases *bases, uint32_t axes) {
  uint32_t mask = 0;
  for (int bit = 0; bit < bases->count; bit++)
    mask |= (uint32_t)moves_along(bases->of[bit], axes) << bit;
  return mask;
}

int bases_coordinate(const Bases *bases, uint32_t number, int axis) {
  int coordinate = 0;
  for (int bit = 0; bit < bases->count; bit++)
    if (number >> bit & 1 && bases->of[bit].axis == axis)
      coordinate |= bases->of[bit].step;
  return coordinate;
}

uint32_t bases_number(const Bases *bases, int axis, int coordinate) {
  uint32_t number = 0;
  for (int step = 1; step <= coordinate; step *= 2)
    number |= coordinate & step ? bases_find(bases, axis, step) : 0;
  return number;
}

uint32_t bases_sum(const Bases *bases, uint32_t left, uint32_t right) {
  if (!(left & right))
    return left | right;
  uint32_t sum = 0;
  for (int axis = 0; axis < TILE_MAX_RANK; axis++)
    sum |= bases_number(bases, axis,
                        bases_coordinate(bases, left, axis) + bases_coordinate(bases, right, axis));
  return sum;
}

int layout_run(const Layout *layout, int axis, int limit) {
  int run = 1;
  while (run < limit && bases_find(&layout->registers, axis, run))
    run *= 2;
  return run;
}

Layout layout_project(const Layout *layout, uint32_t axes) {
  Layout projected = {0};
  for (int bit = 0; bit < layout->registers.count; bit++) {
    Basis basis = layout->registers.of[bit];
    if (moves_along(basis, axes))
      bases_add(&projected.registers, basis.axis, basis.step);
  }
  for (int bit = 0; bit < layout->threads.count; bit++) {
    Basis basis = layout->threads.of[bit];
    bases_add(&projected.threads, basis.axis, moves_along(basis, axes) ? basis.step : 0);
  }
  return projected;
}

static bool bases_equal(const Bases *left, const Bases *right) {
  for (int bit = 0; bit < left->count; bit++)
    if (left->of[bit].axis != right->of[bit].axis || left->of[bit].step != right->of[bit].step)
      return false;
  return left->count == right->count;
}

bool layout_equal(const Layout *left, const Layout *right) {
  return bases_equal(&left->registers, &right->registers) &&
         bases_equal(&left->threads, &right->threads);
}

uint32_t bits_gather(uint32_t number, uint32_t mask) {
  uint32_t packed = 0;
  for (uint32_t bit = 1; mask; mask &= mask - 1, bit *= 2)
    packed |= number & mask & -mask ? bit : 0;
  return packed;
}

uint32_t bits_scatter(uint32_t packed, uint32_t mask) {
  uint32_t number = 0;
  for (; mask; mask &= mask - 1, packed /= 2)
    number |= packed & 1 ? mask & -mask : 0;
  return number;
}

// Hands out the bits of a tile's coordinates, each axis from its lowest step up.
typedef struct Dealer {
  int sizes[TILE_MAX_RANK], next[TILE_MAX_RANK];
} Dealer;

static void deal(Dealer *dealer, Bases *bases, int axis, int until_count) {
  for (; bases->count < until_count && dealer->next[axis] < dealer->sizes[axis];
       dealer->next[axis] *= 2)
    bases_add(bases, axis, dealer->next[axis]);
}

static void deal_in_order(Dealer *dealer, Bases *bases, int first_axis, int until_count) {
  deal(dealer, bases, first_axis, until_count);
  for (int axis = TILE_MAX_RANK - 1; axis >= 0; axis--)
    deal(dealer, bases, axis, until_count);
}

Layout layout_coalesced(const int *sizes, uint32_t axes, int threads, Grain first, Grain second) {
  enum { LANE_BITS_ALONG_FIRST = 3, LANE_BITS = 5 };
  Dealer dealer;
  int thread_bits = floor_log2(threads), register_bits = -thread_bits;
  for (int axis = 0; axis < TILE_MAX_RANK; axis++) {
    dealer.sizes[axis] = axes & AXIS_BIT(axis) ? sizes[axis] : 1;
    dealer.next[axis] = 1;
    register_bits += floor_log2(dealer.sizes[axis]);
  }

  Layout layout = {0};
  deal(&dealer, &layout.registers, first.axis, (int)min64(register_bits, floor_log2(first.width)));
  if (second.width && second.axis != first.axis) {
    int block_bits = layout.registers.count + floor_log2(second.width);
    deal(&dealer, &layout.registers, second.axis, (int)min64(register_bits, block_bits));
    deal(&dealer, &layout.threads, first.axis, LANE_BITS_ALONG_FIRST);
    deal(&dealer, &layout.threads, second.axis, LANE_BITS);
  }
  deal_in_order(&dealer, &layout.threads, first.axis, thread_bits);
  while (layout.threads.count < thread_bits)
    bases_add(&layout.threads, 0, 0);
  deal_in_order(&dealer, &layout.registers, first.axis, MAX_BASES);
  return layout;
}

int shared_row_bytes(const SharedLayout *layout) {
  return (int)min64(128, (int64_t)layout->inner_size * shunt_type_bytes(layout->type));
}

int shared_panel_bytes(const SharedLayout *layout) {
  return shared_row_bytes(layout) * layout->outer_size;
}

int shared_bytes(const SharedLayout *layout) {
  return layout->inner_size * layout->outer_size * shunt_type_bytes(layout->type);
}

int shared_offset(const SharedLayout *layout, int axis, int coordinate) {
  int row_bytes = shared_row_bytes(layout), offset = 0;
  if (axis == layout->outer_axis) {
    offset = coordinate * row_bytes;
  } else if (axis == layout->inner_axis) {
    int byte = coordinate * shunt_type_bytes(layout->type);
    offset = byte / row_bytes * shared_panel_bytes(layout) + byte % row_bytes;
  }
  return offset ^ (offset >> 3 & SHARED_PERMUTED_BITS & (row_bytes - 1));
}
