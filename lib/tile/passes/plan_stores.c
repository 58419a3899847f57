// How each tile goes from registers to memory.
#include "support/numbers.h"
#include "tile/passes/passes.h"

enum { LINE_BYTES = 128, CHUNK_BYTES = 2048 };

static bool spreads_lanes(const Kernel *kernel, const Layout *layout) {
  for (int i = 0; i < kernel->variables.count; i++) {
    const Variable *variable = kernel->variables.items[i];
    if (variable->layout == layout && variable->unit)
      return variable->unit->spreads_lanes;
  }
  return false;
}

// How far along an axis each run of `threads` holds everything, up to `limit`.
static int span_of(const Layout *layout, int threads, int axis, int limit) {
  int span = 1;
  while (span < limit && (bases_find(&layout->registers, axis, span) ||
                          bases_find(&layout->threads, axis, span) & (threads - 1)))
    span *= 2;
  return span;
}

// No longer than the tile, so that the last along a trimmed axis can move back to end with it.
static int chunk_span(const Kernel *kernel, const Store *store, int threads, int axis, int limit) {
  int longest = 1 << floor_log2(kernel->shape.lengths[axis]);
  return span_of(store->layout, threads, axis, (int)min64(limit, longest));
}

static SharedLayout chunk_of(const Kernel *kernel, const Store *store, int threads,
                             int most_bytes) {
  int inner = index_fastest_axis(store->offset), bytes = shunt_type_bytes(store->value->type);
  SharedLayout chunk = {store->value->type, inner,
                        floor_log2(store->value->axes & ~AXIS_BIT(inner)), 0, 0};
  chunk.inner_size = chunk_span(kernel, store, threads, inner, LINE_BYTES / bytes);
  chunk.outer_size =
      chunk_span(kernel, store, threads, chunk.outer_axis, most_bytes / bytes / chunk.inner_size);
  return chunk;
}

// The copy engine clips a row in whole pieces of 16 bytes.
static bool try_bulk(Kernel *kernel, const Store *store, const SharedLayout *box) {
  Staging *staging = store->staging;
  staging->is_bulk =
      kernel->specialised &&
      store->window.extents[box->inner_axis] * shunt_type_bytes(box->type) % 16 == 0 &&
      plan_bulk(kernel, store->buffer, store->whole_offset, &store->window, box, &staging->bulk);
  kernel->facts.bulk_stores |= staging->is_bulk;
  return staging->is_bulk;
}

// Where memory runs along the rows that warps are dealt, only four together fill a line.
static bool try_pooling(Kernel *kernel, const Store *store) {
  int threads = WARPGROUP_WARPS * kernel->target->lanes;
  SharedLayout chunk = chunk_of(kernel, store, threads, INT32_MAX), quarter = chunk;
  quarter.outer_size /= WARPGROUP_WARPS;
  store->staging->chunk = chunk;
  return chunk.inner_size * chunk.outer_size == threads * layout_registers(store->layout) &&
         try_bulk(kernel, store, &quarter);
}

static void plan_store(Kernel *kernel, const Statement *statement) {
  Store *store = statement->store;
  if (index_fastest_axis(store->offset) < 0 || __builtin_popcount(store->value->axes) != 2 ||
      !spreads_lanes(kernel, store->layout))
    return;
  Staging *staging = store->staging = NEW(kernel->arena, Staging);
  staging->is_pooled = statement_pipeline(statement) && try_pooling(kernel, store);
  if (staging->is_pooled)
    return;
  staging->chunk = chunk_of(kernel, store, kernel->target->lanes, CHUNK_BYTES);
  try_bulk(kernel, store, &staging->chunk);
}

static Staging *pooled_staging(const Statement *statement) {
  Staging *staging = statement->kind == STATEMENT_STORE ? statement->store->staging : NULL;
  return staging && staging->is_pooled ? staging : NULL;
}

// Those that run whenever the block does.
static int count_sure_stores(const Block *block, const Statement *other_than) {
  int count = 0;
  FOR_EACH_STATEMENT (statement, block) {
    if (statement->kind == STATEMENT_IF && expr_is_true(statement->condition))
      count += count_sure_stores(&statement->body, other_than);
    count += pooled_staging(statement) && statement != other_than;
  }
  return count;
}

static bool repeats_within(const Statement *statement, const Statement *pipeline) {
  while (statement->parent->kind == STATEMENT_IF)
    statement = statement->parent;
  return statement->parent != pipeline;
}

Refusal plan_stores(Kernel *kernel) {
  for (int i = 0; i < kernel->statements.count; i++)
    if (kernel->statements.items[i]->kind == STATEMENT_STORE)
      plan_store(kernel, kernel->statements.items[i]);
  for (int i = 0; i < kernel->statements.count; i++) {
    const Statement *statement = kernel->statements.items[i];
    const Statement *pipeline = statement_pipeline(statement);
    if (pooled_staging(statement) && !repeats_within(statement, pipeline))
      pooled_staging(statement)->later_stores = count_sure_stores(&pipeline->body, statement);
  }
  return NULL;
}
