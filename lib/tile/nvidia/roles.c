// Warp specialisation: one warpgroup runs the kernel's fetches, and the others the rest.
#include "tile/nvidia/channel.h"

enum { REGISTERS_AT_START = 168 };

// The assembler interleaves all of a long epilogue, beside an accumulator that is half of what a
// thread may have.
static bool crowds_registers(const Kernel *kernel) {
  enum { FEW_NODES = 4 };
  for (int i = 0; kernel->tile_registers > 64 && i < kernel->statements.count; i++) {
    const Statement *statement = kernel->statements.items[i];
    if (statement->kind == STATEMENT_STORE &&
        expr_nodes(&statement->store->value, 1).count > FEW_NODES)
      return true;
  }
  return false;
}

static int fetching_registers(const Kernel *kernel) {
  if (kernel->fetch_threads > 1)
    return kernel->tile_registers <= 64 ? REGISTERS_AT_START : kernel->chained ? 88 : 104;
  bool needs_all = kernel->chained || kernel_has_wide_sums(kernel) || crowds_registers(kernel);
  return needs_all && !kernel->has_side_warp ? 24 : 40;
}

// A block of three warpgroups starts with 168 registers a thread, too few for a full accumulator.
static void trade_registers(Lowering *lowering) {
  const Kernel *kernel = lowering->kernel;
  if (kernel->facts.launch.threads != 3 * WARPGROUP_WARPS * WARP_LANES ||
      kernel->facts.resident_blocks > 1)
    return;
  int fetching = fetching_registers(kernel), computing = (3 * REGISTERS_AT_START - fetching) / 2;
  if (fetching == REGISTERS_AT_START)
    return;
  bool fetches = lowering->role == ROLE_FETCH;
  nvvm(lowering, fetches ? "setmaxnreg.dec.sync.aligned.u32" : "setmaxnreg.inc.sync.aligned.u32",
       NULL, VALUES(llvm_i32(lowering->builder, fetches ? fetching : computing)));
}

static void run_fetches(Lowering fetching, FetchPart part, int first_thread, int threads) {
  const Builder *builder = fetching.builder;
  fetching.fetch_part = part;
  fetching.thread = llvm_sub(builder, fetching.thread, llvm_i32(builder, first_thread));
  Label idle = llvm_begin_if_under(builder, fetching.thread, threads);
  if (threads == 1)
    fetching.thread = llvm_i32(builder, 0);
  lower_block(&fetching, &fetching.kernel->body);
  llvm_end_if(builder, idle);
}

static void run_fetching_role(Lowering *lowering) {
  const Builder *builder = lowering->builder;
  const Kernel *kernel = lowering->kernel;
  Lowering fetching = *lowering;
  fetching.role = ROLE_FETCH;
  fetching.thread =
      llvm_sub(builder, lowering->thread,
               llvm_i32(builder, (int64_t)kernel_computing_warps(kernel) * WARP_LANES));
  trade_registers(&fetching);
  run_fetches(fetching, FETCH_UNHELD, 0, kernel->fetch_threads);
  if (kernel->has_side_warp)
    run_fetches(fetching, FETCH_HELD_WRITES, WARP_LANES, WARP_LANES);
}

void lower_roles(Lowering *lowering) {
  const Builder *builder = lowering->builder;
  const Kernel *kernel = lowering->kernel;
  Label others = llvm_begin_if_under(
      builder, llvm_xor(builder, lowering->thread, llvm_i32(builder, WARP_LANES)), 1);
  for (int i = 0; i < kernel->tensor_maps.count; i++)
    nvvm(lowering, "prefetch.tensormap.p0", NULL, VALUES(LLVMGetParam(lowering->function, i)));
  llvm_end_if(builder, others);
  for (int i = 0; i < kernel->statements.count; i++)
    if (kernel->statements.items[i]->kind == STATEMENT_PIPELINE)
      channel_open(lowering, kernel->statements.items[i]->loop.channel);
  if (kernel->shape.cluster > 1)
    lowering->backend->cluster_barrier(lowering);
  else
    lowering->backend->barrier(lowering);
  await_last_kernel(lowering);

  Label after = llvm_begin_if_under(builder, lowering->warp, kernel_computing_warps(kernel));
  trade_registers(lowering);
  consume_open_turns(lowering);
  lower_block(lowering, &kernel->body);
  consume_close_turns(lowering);
  if (kernel->facts.bulk_stores)
    wait_bulk_stores(lowering, 0);
  after = llvm_else(builder, after);
  run_fetching_role(lowering);
  llvm_end_if(builder, after);

  // No block may leave while another can still signal its barriers.
  if (kernel->shape.cluster > 1)
    lowering->backend->cluster_barrier(lowering);
}
