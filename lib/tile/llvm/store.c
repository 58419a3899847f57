// Stores to global memory, straight from registers or by way of a warp's patch of shared memory.
#include "support/numbers.h"
#include "tile/llvm/lowering.h"
#include "tile/passes/passes.h"

// Of the threads that hold copies of an element, the first.
static Value holds_original(Frame *frame) {
  const Builder *builder = frame->lowering->builder;
  const Bases *threads = &frame->layout.threads;
  uint32_t copies = ~bases_on_axes(threads, UINT32_MAX) & ((UINT32_C(1) << threads->count) - 1);
  if (!copies)
    return llvm_i1(builder, true);
  Value bits = llvm_and(builder, frame->thread, llvm_i32(builder, copies));
  return llvm_icmp(builder, LLVMIntEQ, bits, llvm_i32(builder, 0));
}

// Writes the frame's `count` registers from `start` on, whose values are given.
static void write_registers(Frame *frame, const Store *store, int start, int count,
                            const Value *values) {
  const Builder *builder = frame->lowering->builder;
  shunt_type_t type = store->value->type;
  Vector vector = vector_of_access(&frame->layout, store->offset, store->inside, type);
  Label copies = llvm_begin_if(builder, holds_original(frame));
  for (int first = 0; first < count; first++) {
    if (first & vector.mask)
      continue;
    Value elements[MAX_VECTOR_BYTES];
    for (int i = 0; i < vector.width; i++)
      elements[i] = values[vector_slot(&frame->layout, vector, first, i)];
    Value address = frame_address(frame, store->buffer, type, store->offset, start + first);
    Label outside = llvm_begin_if(builder, frame_value(frame, store->inside, start + first));
    llvm_store_elements(builder, address, type, elements, vector.width);
    llvm_end_if(builder, outside);
  }
  llvm_end_if(builder, copies);
}

// The registers that the `varying` bits reach from the register `first`.
static Value *evaluate_registers(Frame *frame, Expr value, uint32_t first, uint32_t varying) {
  int count = 1 << __builtin_popcount(varying);
  Value *values = NEW_ARRAY(frame->lowering->builder->arena, Value, count);
  for (int i = 0; i < count; i++)
    values[i] = frame_value(frame, value,
                            bases_sum(&frame->layout.registers, first, bits_scatter(i, varying)));
  return values;
}

// A staged store's tile, cut into the chunks that pass through shared memory.
typedef struct Chunks {
  uint32_t within, across; // The register bits that move inside a chunk, and from one to the next.
  Layout held;             // One chunk, as the warp holds it.
  Layout lines;            // One chunk, as the warp best writes it out.
} Chunks;

static Chunks cut_into_chunks(const Kernel *kernel, const Store *store) {
  const SharedLayout *chunk = &store->staging->chunk;
  const Bases *registers = &store->layout->registers;
  int sizes[TILE_MAX_RANK] = {0};
  sizes[chunk->inner_axis] = chunk->inner_size;
  sizes[chunk->outer_axis] = chunk->outer_size;

  Chunks chunks = {.held.threads = store->layout->threads};
  chunks.held.threads.count = floor_log2(kernel->target->lanes);
  for (int bit = 0; bit < registers->count; bit++) {
    Basis basis = registers->of[bit];
    bool within = basis.step < sizes[basis.axis];
    *(within ? &chunks.within : &chunks.across) |= UINT32_C(1) << bit;
    if (within)
      bases_add(&chunks.held.registers, basis.axis, basis.step);
  }
  Grain grain = grain_of_access(kernel, store->offset, store->inside, chunk->type);
  chunks.lines =
      layout_coalesced(sizes, store->value->axes, kernel->target->lanes, grain, (Grain){0});
  return chunks;
}

// The whole tile, with each chunk as `lines` has it.
static Layout layout_in_lines(const Store *store, const Chunks *chunks) {
  const Layout *held = store->layout;
  Layout layout = chunks->lines;
  for (int bit = 0; bit < held->registers.count; bit++)
    if (chunks->across >> bit & 1)
      bases_add(&layout.registers, held->registers.of[bit].axis, held->registers.of[bit].step);
  for (int bit = layout.threads.count; bit < held->threads.count; bit++)
    bases_add(&layout.threads, held->threads.of[bit].axis, held->threads.of[bit].step);
  return layout;
}

static Value warp_patch(Lowering *lowering, int chunk) {
  const Builder *builder = lowering->builder;
  const StagingArea *area = &lowering->kernel->staging;
  Value moved =
      llvm_mul(builder, lowering->warp, llvm_i32(builder, (int64_t)area->pitch * area->buffers));
  return llvm_byte_offset(builder, llvm_byte_offset(builder, lowering->shared, moved),
                          llvm_i32(builder, area->offset + chunk % area->buffers * area->pitch));
}

// How far the warp's chunk is from the tile's corner.
static Value chunk_shift(Lowering *lowering, const Layout *layout, uint32_t slot, int axis) {
  const Builder *builder = lowering->builder;
  Value first_lane = llvm_shl(builder, lowering->warp, floor_log2(lowering->kernel->target->lanes));
  return llvm_add(builder, lower_coordinate(lowering, &layout->threads, first_lane, axis),
                  llvm_i32(builder, bases_coordinate(&layout->registers, slot, axis)));
}

// A chunk's first register, or -1 if it lies past a trimmed axis. Threads mask what hangs over, but
// the copy engine cannot: its last chunk moves back, and writes some elements a second time.
static int64_t chunk_start(const Kernel *kernel, const Store *store, uint32_t slot) {
  const Bases *registers = &store->layout->registers;
  for (int axis = 0; axis < TILE_MAX_RANK; axis++) {
    if (!kernel_trims(kernel, axis))
      continue;
    int start = bases_coordinate(registers, slot, axis), length = kernel->shape.lengths[axis];
    int last = length - shared_size_along(&store->staging->chunk, axis);
    if (start >= length)
      return -1;
    if (start > last && store->staging->is_bulk)
      slot ^= bases_number(registers, axis, start) ^ bases_number(registers, axis, last);
  }
  return slot;
}

// Wide sums leave registers for one chunk's work, but the assembler would start all chunks at once.
// It moves nothing ahead of a branch, so here is one to `end` that no block ever takes.
static void hold_back(Lowering *lowering, int chunk, Label end) {
  const Builder *builder = lowering->builder;
  Value block = lowering->backend->pin(lowering, llvm_resize(builder, lowering->block, 32));
  Value no_block = llvm_i32(builder, INT32_MAX / 2 + chunk);
  Label next = llvm_label(builder);
  LLVMBuildCondBr(builder->ir, llvm_icmp(builder, LLVMIntNE, block, no_block), next, end);
  LLVMPositionBuilderAtEnd(builder->ir, next);
}

static void store_staged(Frame *frame, const Store *store) {
  Lowering *lowering = frame->lowering;
  const Backend *backend = lowering->backend;
  const Kernel *kernel = lowering->kernel;
  const Staging *staging = store->staging;
  Chunks chunks = cut_into_chunks(kernel, store);
  Layout in_lines = layout_in_lines(store, &chunks);
  Label end = kernel_has_wide_sums(kernel) ? llvm_label(lowering->builder) : NULL;
  Frame writing = frame_begin(lowering, &in_lines, lowering->thread, store->value->type);

  for (int chunk = 0, sent = 0; chunk < 1 << __builtin_popcount(chunks.across); chunk++) {
    int64_t slot = chunk_start(kernel, store, bits_scatter(chunk, chunks.across));
    if (slot < 0)
      continue;
    if (sent && end)
      hold_back(lowering, sent, end);
    Value *values = evaluate_registers(frame, store->value, slot, chunks.within);
    Patch patch = {&staging->chunk, warp_patch(lowering, sent), 0, chunks.held, lowering->thread};
    // The patch is free once its last reader is done. An earlier store may have ended on any patch.
    if (kernel->facts.bulk_stores && (sent == 0 || sent >= kernel->staging.buffers))
      backend->wait_bulk_stores(lowering, sent ? kernel->staging.buffers - 1 : 0);
    sent++;
    backend->warp_barrier(lowering);
    patch_write(lowering, &patch, values);

    if (staging->is_bulk) {
      Value shifts[] = {chunk_shift(lowering, store->layout, slot, staging->chunk.inner_axis),
                        chunk_shift(lowering, store->layout, slot, staging->chunk.outer_axis)};
      backend->publish(lowering);
      backend->warp_barrier(lowering);
      backend->store_bulk(lowering, &staging->bulk, patch.base, shifts);
    } else {
      backend->warp_barrier(lowering);
      patch.layout = chunks.lines;
      int count = layout_registers(&chunks.lines);
      write_registers(&writing, store, chunk * count, count, patch_read(lowering, &patch));
    }
  }
  if (end)
    llvm_end_if(lowering->builder, end);
}

static void store_pooled(Frame *frame, const Store *store) {
  Lowering *lowering = frame->lowering;
  const Builder *builder = lowering->builder;
  const Backend *backend = lowering->backend;
  const Staging *staging = store->staging;
  const SharedLayout *chunk = &staging->chunk;
  int lane_bits = floor_log2(lowering->kernel->target->lanes), bytes = shared_bytes(chunk);
  Value group = llvm_lshr(builder, lowering->warp, floor_log2(WARPGROUP_WARPS));
  Value area = llvm_byte_offset(builder, lowering->shared, llvm_i32(builder, staging->offset));
  Patch patch = {chunk,
                 llvm_byte_offset(builder, area, llvm_mul(builder, group, llvm_like(group, bytes))),
                 0, *store->layout, lowering->thread};
  patch.layout.threads.count = lane_bits + floor_log2(WARPGROUP_WARPS);

  Value *values = evaluate_registers(frame, store->value, 0, layout_registers(store->layout) - 1);
  backend->wait_bulk_stores(lowering, staging->later_stores);
  backend->warpgroup_barrier(lowering);
  patch_write(lowering, &patch, values);
  backend->publish(lowering);
  backend->warpgroup_barrier(lowering);

  Value first_thread = llvm_shl(builder, group, patch.layout.threads.count);
  Value quarter = llvm_and(builder, lowering->warp, llvm_like(group, WARPGROUP_WARPS - 1));
  Value row = llvm_mul(builder, quarter, llvm_like(group, chunk->outer_size / WARPGROUP_WARPS));
  const Bases *threads = &store->layout->threads;
  Value shifts[] = {
      lower_coordinate(lowering, threads, first_thread, chunk->inner_axis),
      llvm_add(builder, lower_coordinate(lowering, threads, first_thread, chunk->outer_axis), row)};
  Value moved = llvm_mul(builder, row, llvm_like(row, shared_row_bytes(chunk)));
  backend->store_bulk(lowering, &staging->bulk, llvm_byte_offset(builder, patch.base, moved),
                      shifts);
}

void lower_store(Lowering *lowering, const Store *store) {
  Frame frame = frame_begin(lowering, store->layout, lowering->thread, store->value->type);
  int count = layout_registers(store->layout);
  if (store->staging)
    (store->staging->is_pooled ? store_pooled : store_staged)(&frame, store);
  else
    write_registers(&frame, store, 0, count,
                    evaluate_registers(&frame, store->value, 0, count - 1));
}
