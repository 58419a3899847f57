// The copy engine (TMA): one thread asks for a box of a tensor, to or from shared memory.
#include "tile/nvidia/nvidia.h"

static const int64_t EVICT_FIRST = 0x12F0000000000000; // An L2 policy, as Hopper encodes it.

typedef LIST(Value) Arguments;

// Adds the tensor map and the box's corner, moved by `shifts` in its two inner dimensions.
static void add_box(Lowering *lowering, Arguments *arguments, const Bulk *bulk,
                    const Value *shifts) {
  const Builder *builder = lowering->builder;
  PUSH(builder->arena, arguments, LLVMGetParam(lowering->function, bulk->map));
  for (int i = 0; i < bulk->rank; i++) {
    Value corner = lower_index(lowering, bulk->corner[i], 32);
    PUSH(builder->arena, arguments, i < 2 ? llvm_add(builder, corner, shifts[i]) : corner);
  }
}

static void copy(Lowering *lowering, const char *direction, const Bulk *bulk, Arguments arguments,
                 Values options) {
  Arena *arena = lowering->builder->arena;
  for (int i = 0; i < options.count; i++)
    PUSH(arena, &arguments, options.items[i]);
  nvvm(lowering, arena_format(arena, "cp.async.bulk.tensor.%s.tile.%dd", direction, bulk->rank),
       NULL, (Values){arguments.items, arguments.count});
}

// Where a cluster shares the tile, each block fetches its share of the rows for all of them.
static void fetch_panel(Lowering *lowering, const Fetch *fetch, const SharedLayout *part,
                        const Bulk *bulk, int panel) {
  const Builder *builder = lowering->builder;
  const SharedLayout *shared = &fetch->shared;
  int row_bytes = shared_row_bytes(shared);
  int sharers = fetch_sharers(lowering->kernel, fetch);
  Value rank = llvm_and(builder, lowering->block, llvm_i32(builder, sharers - 1));
  Value row = llvm_mul(builder, rank, llvm_i32(builder, part->outer_size / sharers));
  Value moved = llvm_add(builder, llvm_mul(builder, row, llvm_i32(builder, row_bytes)),
                         llvm_i32(builder, (int64_t)panel * shared_panel_bytes(shared)));
  Value to = llvm_byte_offset(builder, lower_fetched(lowering, fetch), moved);
  if (sharers > 1)
    to = LLVMBuildAddrSpaceCast(builder->ir, to,
                                LLVMPointerTypeInContext(builder->context, ADDRESS_CLUSTER), "");

  Arguments arguments = {0};
  PUSH(builder->arena, &arguments, to);
  PUSH(builder->arena, &arguments, lowering->arrival);
  Value column = llvm_i32(builder, panel * row_bytes / shunt_type_bytes(shared->type));
  add_box(lowering, &arguments, bulk, (Value[]){column, row});
  Value policy = llvm_i64(builder, EVICT_FIRST);
  Value passes_through = llvm_i1(builder, fetch->operand.read_once && bulk->outgrows_l2);
  Value everyone = LLVMConstInt(llvm_integer_type(builder, 16), (1 << sharers) - 1, false);
  if (sharers > 1)
    copy(lowering, "g2s", bulk, arguments,
         VALUES(everyone, policy, llvm_i1(builder, true), passes_through, llvm_i32(builder, 0)));
  else
    copy(lowering, "g2s.cta", bulk, arguments, VALUES(policy, passes_through));
}

static void fetch_part(Lowering *lowering, const Fetch *fetch, const SharedLayout *part,
                       const Bulk *bulk) {
  for (int panel = 0; panel < shared_bytes(part) / shared_panel_bytes(part); panel++)
    fetch_panel(lowering, fetch, part, bulk, panel);
}

static Value is_before_edge(Lowering *lowering, const Fetch *fetch) {
  Value origin = lower_index(lowering, fetch->window.origin[fetch->operand.side_axis], 32);
  return llvm_icmp(lowering->builder, LLVMIntULT, origin, llvm_like(origin, fetch->edge->start));
}

void fetch_bulk(Lowering *lowering, const Fetch *fetch) {
  const Builder *builder = lowering->builder;
  Label others = llvm_begin_if_under(builder, lowering->thread, 1);
  if (fetch->edge) {
    Label after = llvm_begin_if(builder, is_before_edge(lowering, fetch));
    fetch_part(lowering, fetch, &fetch->shared, &fetch->bulk);
    after = llvm_else(builder, after);
    fetch_part(lowering, fetch, &fetch->edge->part, &fetch->edge->bulk);
    llvm_end_if(builder, after);
  } else {
    fetch_part(lowering, fetch, &fetch->shared, &fetch->bulk);
  }
  llvm_end_if(builder, others);
}

Value bulk_fetch_bytes(Lowering *lowering, const Fetch *fetch) {
  const Builder *builder = lowering->builder;
  Value whole = llvm_i32(builder, shared_bytes(&fetch->shared));
  return fetch->edge ? llvm_select(builder, is_before_edge(lowering, fetch), whole,
                                   llvm_i32(builder, shared_bytes(&fetch->edge->part)))
                     : whole;
}

void fence_async_proxy(Lowering *lowering) {
  nvvm(lowering, "fence.proxy.async.shared_cta", NULL, NO_VALUES);
}

// A result that cannot stay in L2 leaves it first, so that the operands do.
void store_bulk(Lowering *lowering, const Bulk *bulk, Value from, const Value *shifts) {
  const Builder *builder = lowering->builder;
  Label others = llvm_begin_if_under(builder, lane_number(lowering), 1);
  Arguments arguments = {0};
  PUSH(builder->arena, &arguments, from);
  add_box(lowering, &arguments, bulk, shifts);
  copy(lowering, "s2g", bulk, arguments,
       VALUES(llvm_i64(builder, EVICT_FIRST), llvm_i1(builder, bulk->outgrows_l2)));
  nvvm(lowering, "cp.async.bulk.commit.group", NULL, NO_VALUES);
  llvm_end_if(builder, others);
}

// Only the lane that asked has anything to wait for; for the others this returns at once.
void wait_bulk_stores(Lowering *lowering, int pending) {
  nvvm(lowering, "cp.async.bulk.wait.group.read", NULL,
       VALUES(llvm_i32(lowering->builder, pending)));
}
