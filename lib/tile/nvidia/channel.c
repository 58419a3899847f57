#include "tile/nvidia/channel.h"

#include "support/numbers.h"

typedef enum Signal { FULL, EMPTY } Signal;

typedef struct Cursor {
  Value stage, phase;
  Value turn_phase;
} Cursor;

static const Cursor *cursor_of(const Lowering *lowering, const Channel *channel) {
  return map_get(&lowering->channels, channel, 0);
}

static Value barrier_address(Lowering *lowering, const Channel *channel, int delivery,
                             Signal signal, Value stage) {
  const Builder *builder = lowering->builder;
  int rings_before = 2 * delivery + (int)signal;
  Value first = llvm_i32(builder, channel->barriers_offset + rings_before * channel->stages * 8);
  return llvm_byte_offset(
      builder, llvm_byte_offset(builder, lowering->shared, llvm_shl(builder, stage, 3)), first);
}

static Value turn_address(Lowering *lowering, const Channel *channel, Value team) {
  return barrier_address(lowering, channel, channel->deliveries.count, FULL, team);
}

static void wait_for(Lowering *lowering, Value barrier, Value phase) {
  const Builder *builder = lowering->builder;
  Label again = llvm_label(builder), done = llvm_label(builder);
  llvm_end_if(builder, again);
  Value passed = nvvm(lowering, "mbarrier.try.wait.parity.scope.cta.space.cta",
                      llvm_integer_type(builder, 1), VALUES(barrier, phase));
  LLVMBuildCondBr(builder->ir, passed, done, again);
  LLVMPositionBuilderAtEnd(builder->ir, done);
}

static void arrive(Lowering *lowering, Value barrier) {
  nvvm(lowering, "mbarrier.arrive.scope.cta.space.cta", llvm_integer_type(lowering->builder, 64),
       VALUES(barrier, llvm_i32(lowering->builder, 1)));
}

void channel_await(Lowering *lowering, const Channel *channel, int delivery, Place place) {
  wait_for(lowering, barrier_address(lowering, channel, delivery, FULL, place.stage), place.phase);
}

// Every block of the cluster writes to this block's stage, so each is told that it is free.
void channel_release(Lowering *lowering, const Channel *channel, int delivery, Value stage) {
  const Builder *builder = lowering->builder;
  int cluster = lowering->kernel->shape.cluster;
  Value barrier = barrier_address(lowering, channel, delivery, EMPTY, stage),
        lane = lane_number(lowering);
  Label others = llvm_begin_if_under(builder, lane, cluster);
  if (cluster == 1) {
    arrive(lowering, barrier);
  } else {
    Value remote = lowering->backend->peer_address(lowering, barrier, lane);
    nvvm(lowering, "mbarrier.arrive.scope.cta.space.cluster", NULL,
         VALUES(remote, llvm_i32(builder, 1)));
  }
  llvm_end_if(builder, others);
}

static bool has_bulk(const Delivery *delivery) {
  for (int i = 0; i < delivery->fetches.count; i++)
    if (delivery->fetches.items[i]->transfer == TRANSFER_BULK)
      return true;
  return false;
}

static Value bulk_bytes(Lowering *lowering, const Delivery *delivery) {
  Value bytes = llvm_i32(lowering->builder, 0);
  for (int i = 0; i < delivery->fetches.count; i++)
    if (delivery->fetches.items[i]->transfer == TRANSFER_BULK)
      bytes = llvm_add(lowering->builder, bytes,
                       bulk_fetch_bytes(lowering, delivery->fetches.items[i]));
  return bytes;
}

// The threads that write part of it themselves.
static int writing_threads(const Delivery *delivery) {
  for (int i = 0; i < delivery->fetches.count; i++)
    if (delivery->fetches.items[i]->transfer == TRANSFER_THREADS)
      return delivery->fetches.items[i]->threads;
  return 0;
}

// Only threads that the delivery waits for may look at its barriers. Others could fall a whole
// round behind, and a barrier knows only its phase's parity.
static void send(Lowering *lowering, const Channel *channel, int number, Place place) {
  const Builder *builder = lowering->builder;
  const Delivery *delivery = &channel->deliveries.items[number];
  Label idle = writing_threads(delivery) ? NULL : llvm_begin_if_under(builder, lowering->thread, 1);
  Value full = barrier_address(lowering, channel, number, FULL, place.stage);
  wait_for(lowering, barrier_address(lowering, channel, number, EMPTY, place.stage),
           llvm_xor(builder, place.phase, llvm_i32(builder, 1)));
  if (has_bulk(delivery)) {
    Label others = llvm_begin_if_under(builder, lowering->thread, 1);
    nvvm(lowering, "mbarrier.arrive.expect.tx.scope.cta.space.cta", llvm_integer_type(builder, 64),
         VALUES(full, bulk_bytes(lowering, delivery)));
    llvm_end_if(builder, others);
  }
  lowering->arrival = full;
  for (int i = 0; i < delivery->fetches.count; i++)
    lower_fetch(lowering, delivery->fetches.items[i]);
  if (writing_threads(delivery)) {
    if (!delivery->fetches.items[0]->held)
      fence_async_proxy(lowering);
    arrive(lowering, full);
  }
  llvm_end_if(builder, idle);
}

// The side warp starts all of an iteration's loads before it waits for room for any.
static void start_held_loads(Lowering *lowering, const Loop *loop) {
  lowering->fetch_part = FETCH_HELD_LOADS;
  FOR_EACH_STATEMENT (statement, loop->body) {
    if (statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_FETCH)
      lower_statement(lowering, statement);
  }
  lowering->fetch_part = FETCH_HELD_WRITES;
}

// A delivery is sent where its last fetch stands.
static void fetch_iteration(Lowering *lowering, const Loop *loop, Place place) {
  const Channel *channel = loop->channel;
  bool aside = lowering->fetch_part == FETCH_HELD_WRITES;
  if (aside)
    start_held_loads(lowering, loop);
  FOR_EACH_STATEMENT (statement, loop->body) {
    if (statement->kind != STATEMENT_FETCH) {
      lower_statement(lowering, statement);
      continue;
    }
    for (int i = 0; i < channel->deliveries.count && statement->fetch->held == aside; i++) {
      const Delivery *delivery = &channel->deliveries.items[i];
      if (delivery->fetches.items[delivery->fetches.count - 1] == statement->fetch)
        send(lowering, channel, i, place);
    }
  }
}

Place channel_place(Lowering *lowering, const Channel *channel) {
  const Cursor *cursor = cursor_of(lowering, channel);
  Value stage = llvm_read(lowering->builder, cursor->stage);
  return (Place){stage, llvm_read(lowering->builder, cursor->phase)};
}

Place channel_place_before(Lowering *lowering, const Channel *channel, Place place) {
  const Builder *builder = lowering->builder;
  Value is_first = llvm_icmp(builder, LLVMIntEQ, place.stage, llvm_i32(builder, 0));
  Value stage = llvm_select(builder, is_first, llvm_i32(builder, channel->stages - 1),
                            llvm_sub(builder, place.stage, llvm_i32(builder, 1)));
  Value wraps = LLVMBuildZExt(builder->ir, is_first, LLVMTypeOf(stage), "");
  return (Place){stage, llvm_xor(builder, place.phase, wraps)};
}

static void flip(const Builder *builder, Value phase, Value times) {
  Value odd = llvm_and(builder, times, llvm_like(times, 1));
  llvm_write(builder, phase, llvm_xor(builder, llvm_read(builder, phase), odd));
}

void channel_advance(Lowering *lowering, const Channel *channel) {
  const Builder *builder = lowering->builder;
  const Cursor *cursor = cursor_of(lowering, channel);
  Value next = llvm_add(builder, llvm_read(builder, cursor->stage), llvm_i32(builder, 1));
  Value wraps = llvm_icmp(builder, LLVMIntEQ, next, llvm_i32(builder, channel->stages));
  llvm_write(builder, cursor->stage, llvm_select(builder, wraps, llvm_i32(builder, 0), next));
  flip(builder, cursor->phase, LLVMBuildZExt(builder->ir, wraps, LLVMTypeOf(next), ""));
}

static void pass_over(const Builder *builder, const Channel *channel, const Cursor *cursor,
                      Value count) {
  Value stages = llvm_i32(builder, channel->stages);
  Value ahead =
      llvm_add(builder, llvm_read(builder, cursor->stage), llvm_resize(builder, count, 32));
  llvm_write(builder, cursor->stage, LLVMBuildURem(builder->ir, ahead, stages, ""));
  flip(builder, cursor->phase, LLVMBuildUDiv(builder->ir, ahead, stages, ""));
}

// Teams go through the ring strictly in turn. A barrier knows only its phase's parity, so a team
// that looked early would take the other's stage for its own.
void channel_await_turn(Lowering *lowering, const Channel *channel) {
  const Cursor *cursor = cursor_of(lowering, channel);
  const Builder *builder = lowering->builder;
  Value team = lower_team(lowering), one = llvm_like(team, 1);
  Value phase =
      llvm_xor(builder, llvm_read(builder, cursor->turn_phase), llvm_xor(builder, team, one));
  wait_for(lowering, turn_address(lowering, channel, team), phase);
  flip(builder, cursor->turn_phase, one);
}

void channel_yield_turn(Lowering *lowering, const Channel *channel) {
  const Builder *builder = lowering->builder;
  Value other = llvm_xor(builder, lower_team(lowering), llvm_i32(builder, 1));
  Label others = llvm_begin_if_under(builder, lane_number(lowering), 1);
  arrive(lowering, turn_address(lowering, channel, other));
  llvm_end_if(builder, others);
}

static void fetch_loop(Lowering *lowering, const Loop *loop, Value count) {
  CountedLoop counted = llvm_begin_loop(lowering->builder, llvm_like(count, 0));
  Place place = channel_place(lowering, loop->channel);
  lower_bind(lowering, loop->index, counted.index);
  lower_select_stage(lowering, loop->channel, place.stage);
  fetch_iteration(lowering, loop, place);
  channel_advance(lowering, loop->channel);
  llvm_end_loop(lowering->builder, counted, count, 1, false);
}

void lower_channel(Lowering *lowering, const Loop *loop) {
  Value count = lower_index(lowering, loop->count, index_bits(loop->count));
  if (lowering->role == ROLE_PASS)
    pass_over(lowering->builder, loop->channel, cursor_of(lowering, loop->channel), count);
  else
    (lowering->role == ROLE_FETCH ? fetch_loop : consume_loop)(lowering, loop, count);
}

static void initialise(Lowering *lowering, Value barrier, int arrivals) {
  nvvm(lowering, "mbarrier.init.shared", NULL,
       VALUES(barrier, llvm_i32(lowering->builder, arrivals)));
}

void channel_open(Lowering *lowering, const Channel *channel) {
  const Builder *builder = lowering->builder;
  const Kernel *kernel = lowering->kernel;
  Cursor *cursor = NEW(builder->arena, Cursor);
  Type word = llvm_integer_type(builder, 32);
  Value *counters[] = {&cursor->stage, &cursor->phase, &cursor->turn_phase};
  for (int i = 0; i < COUNT_OF(counters); i++)
    llvm_write(builder, *counters[i] = llvm_local(builder, word), llvm_i32(builder, 0));
  map_put(&lowering->channels, channel, 0, cursor);

  Label others = llvm_begin_if_under(builder, lowering->thread, 1);
  for (int number = 0; number < channel->deliveries.count; number++) {
    const Delivery *delivery = &channel->deliveries.items[number];
    int arrivals[] = {[FULL] = has_bulk(delivery) + writing_threads(delivery),
                      [EMPTY] = kernel->shape.warps * kernel->shape.cluster};
    for (Signal signal = FULL; signal <= EMPTY; signal++)
      for (int i = 0; i < channel->stages; i++)
        initialise(lowering,
                   barrier_address(lowering, channel, number, signal, llvm_i32(builder, i)),
                   arrivals[signal]);
  }
  for (int team = 0; team < kernel->shape.teams; team++)
    initialise(lowering, turn_address(lowering, channel, llvm_i32(builder, team)),
               kernel->shape.warps);
  fence_async_proxy(lowering);
  llvm_end_if(builder, others);
}
