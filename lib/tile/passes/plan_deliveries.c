// A stage's tiles are awaited where they are first used and given up where they are last, so that
// the next keys can come while this iteration's values are still read.
#include "tile/passes/passes.h"

static void deliver(Kernel *kernel, const Loop *loop, Fetch *fetch) {
  // Dots with nothing between them run into the next iteration's, and give up a whole stage.
  bool together = loop_only_multiplies(loop);
  Delivery own = {0};
  FOR_EACH_STATEMENT (statement, loop->body) {
    if (together ? statement->kind == STATEMENT_DOT : statement_uses(statement, fetch)) {
      own.first_use = own.first_use ? own.first_use : statement;
      own.last_use = statement;
    }
  }
  Channel *channel = loop->channel;
  Delivery *delivery = channel->deliveries.items;
  int at = 0;
  while (at < channel->deliveries.count &&
         (delivery[at].first_use != own.first_use || delivery[at].last_use != own.last_use))
    at++;
  if (at == channel->deliveries.count)
    PUSH(kernel->arena, &channel->deliveries, own);
  PUSH(kernel->arena, &channel->deliveries.items[at].fetches, fetch);
}

// The last statement is to pass the next iteration's first dot, and all before that.
static Refusal check_overlap(const Kernel *kernel, const Loop *loop) {
  const Statement *last = loop->body->last;
  if (!last || last->kind != STATEMENT_DOT)
    return "a loop whose dots overlap must end with one";
  const Variable *operand = last->dot.left->variable;
  for (const Statement *early = loop->body->first;; early = early->next) {
    if (statement_touches(kernel, early, last->dot.accumulator) ||
        (operand && statement_touches(kernel, early, operand)))
      return "a loop's first dot depends on its last, so they cannot overlap";
    if (early->kind == STATEMENT_DOT)
      return NULL;
  }
}

// A stage holds its fetches in order, and the second's columns must go on where the first's end.
static bool lies_behind(const Channel *channel, const Fetch *first, const Fetch *second) {
  const SharedLayout *shared = &first->shared;
  bool goes_on = shared->inner_axis == first->operand.side_axis
                     ? shared_row_bytes(shared) == 128
                     : shared_bytes(shared) == shared_panel_bytes(shared);
  bool alike = second->shared.inner_axis == shared->inner_axis &&
               second->operand.format == first->operand.format &&
               second->operand.side_axis == first->operand.side_axis;
  for (int i = 0; i + 1 < channel->fetches.count; i++)
    if (channel->fetches.items[i] == first && channel->fetches.items[i + 1] == second)
      return goes_on && alike && shared_bytes(shared) % SHARED_TILE_ALIGNMENT == 0;
  return false;
}

// The left operand is then read once for both.
static void join_dots(const Kernel *kernel, const Loop *loop) {
  Dot *last = NULL;
  FOR_EACH_STATEMENT (statement, loop->body) {
    if (statement->kind != STATEMENT_DOT)
      continue;
    Dot *dot = &statement->dot;
    int side = dot->right->operand.side_axis, length = kernel->shape.lengths[side];
    dot->is_joined = last && last->left == dot->left && last->accumulator != dot->accumulator &&
                     last->right->window.origin[side] && dot->right->window.origin[side] &&
                     2 * length <= dot->accumulator->unit->joined_columns &&
                     shared_size_along(&last->right->shared, side) == length &&
                     lies_behind(loop->channel, last->right, dot->right);
    if (dot->is_joined)
      last->joined = dot;
    last = dot->is_joined ? NULL : dot;
  }
}

static Refusal plan_loop(Kernel *kernel, const Loop *loop) {
  Channel *channel = loop->channel;
  for (int i = 0; i < channel->fetches.count; i++)
    deliver(kernel, loop, channel->fetches.items[i]);
  for (int i = 0; i < channel->deliveries.count; i++)
    if (!channel->deliveries.items[i].first_use)
      return "an operand is fetched and never multiplied";
  if (loop_only_multiplies(loop))
    join_dots(kernel, loop);
  return kernel->shape.overlap && !channel->once ? check_overlap(kernel, loop) : NULL;
}

Refusal plan_deliveries(Kernel *kernel) {
  const KernelShape *shape = &kernel->shape;
  if (shape->overlap && !kernel->specialised)
    return "only asynchronous dots can overlap";
  if (shape->overlap == OVERLAP_WARPGROUPS && shape->warps != 2 * WARPGROUP_WARPS)
    return "it takes two warpgroups to take turns";
  if (shape->teams > 1 && (kernel->chained || shape->overlap))
    return "teams cannot share chained dots";
  Refusal refusal = NULL;
  for (int i = 0; i < kernel->statements.count && !refusal; i++)
    if (kernel->statements.items[i]->kind == STATEMENT_PIPELINE)
      refusal = plan_loop(kernel, &kernel->statements.items[i]->loop);
  return refusal;
}
