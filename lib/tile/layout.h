// Where a tile's elements lie: across threads' registers, and in shared memory.
#pragma once

#include "tile/tile.h"

// Setting a bit moves `step` along `axis`. With step 0 it moves nowhere, and so holds a copy.
typedef struct Basis {
  int axis, step;
} Basis;

enum { MAX_BASES = 16 };

typedef struct Bases {
  int count;
  Basis of[MAX_BASES]; // From the lowest bit up.
} Bases;

// A linear map from the bits of a register's and a thread's number to coordinates.
typedef struct Layout {
  Bases registers;
  Bases threads; // The lane's bits, then the warp's.
} Layout;

static inline int layout_registers(const Layout *layout) {
  return 1 << layout->registers.count;
}

void bases_add(Bases *bases, int axis, int step);

// Adds the steps of `axis` from `first` up to but not including `limit`.
void bases_add_span(Bases *bases, int axis, int first, int limit);

// The bit with this basis, as a mask, or 0.
uint32_t bases_find(const Bases *bases, int axis, int step);
uint32_t bases_on_axes(const Bases *bases, uint32_t axes);
int bases_coordinate(const Bases *bases, uint32_t number, int axis);

// The number whose coordinate on `axis` is as given and 0 on every other.
uint32_t bases_number(const Bases *bases, int axis, int coordinate);

// The number whose coordinates are the sums of these two's.
uint32_t bases_sum(const Bases *bases, uint32_t left, uint32_t right);

// How many neighbours along `axis` a thread holds, up to `limit`.
int layout_run(const Layout *layout, int axis, int limit);

// The layout of what varies along `axes` only.
Layout layout_project(const Layout *layout, uint32_t axes);
bool layout_equal(const Layout *left, const Layout *right);

// Between a number and its bits under a mask, packed.
uint32_t bits_gather(uint32_t number, uint32_t mask);
uint32_t bits_scatter(uint32_t packed, uint32_t mask);

// Memory is contiguous along `axis`, and an access may take `width` elements of it.
typedef struct Grain {
  int axis, width;
} Grain;

// Gives each thread a run along `first` and puts neighbouring threads on neighbouring runs. With a
// `second` grain on another axis, a thread holds a block, which transposes in its registers.
Layout layout_coalesced(const int *sizes, uint32_t axes, int threads, Grain first, Grain second);

// A tile in shared memory: panels of at most 128 bytes along the inner axis, each a row after a
// row, with the 16-byte pieces of a row permuted so that eight rows touch every bank. The copy
// engine and the matrix instructions know this same arrangement.
typedef struct SharedLayout {
  shunt_type_t type;
  int inner_axis, outer_axis;
  int inner_size, outer_size;
} SharedLayout;

enum { SHARED_PERMUTED_BITS = 0x70, SHARED_TILE_ALIGNMENT = 1024 };

static inline int shared_size_along(const SharedLayout *layout, int axis) {
  return axis == layout->inner_axis ? layout->inner_size : layout->outer_size;
}

int shared_row_bytes(const SharedLayout *layout);
int shared_panel_bytes(const SharedLayout *layout);
int shared_bytes(const SharedLayout *layout);

// In bytes. It is linear: the offset of two steps together is the XOR of their offsets.
int shared_offset(const SharedLayout *layout, int axis, int coordinate);
