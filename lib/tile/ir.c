#include "tile/ir.h"

#include "support/numbers.h"

int kernel_slot(Kernel *kernel, int buffer) {
  for (int slot = 0; slot < kernel->slots.count; slot++)
    if (kernel->slots.items[slot] == buffer)
      return slot;
  PUSH(kernel->arena, &kernel->slots, buffer);
  return kernel->slots.count - 1;
}

int fetch_span(const Kernel *kernel, const Fetch *fetch, int axis, int multiple) {
  int length = kernel->shape.lengths[axis];
  if (fetch->window.origin[axis])
    return length;
  return (int)min64(length, round_up(max64(fetch->window.extents[axis], 1), multiple));
}

bool kernel_writes(const Kernel *kernel, int buffer) {
  return buffer < 0 || kernel->facts.launch.early || map_get(&kernel->written, NULL, buffer);
}

ExprList statement_expressions(const Kernel *kernel, const Statement *statement) {
  ExprList list = {0};
  switch (statement->kind) {
  case STATEMENT_ASSIGN:
    return (ExprList){(Expr *)&statement->assign.value, 1, 1};
  case STATEMENT_REDUCE:
    return (ExprList){(Expr *)&statement->reduction.tile, 1, 1};
  case STATEMENT_STORE:
    PUSH(kernel->arena, &list, statement->store->offset);
    PUSH(kernel->arena, &list, statement->store->value);
    PUSH(kernel->arena, &list, statement->store->inside);
    break;
  case STATEMENT_ITEMS:
  case STATEMENT_FOR:
  case STATEMENT_PIPELINE:
    PUSH(kernel->arena, &list, statement->loop.count);
    break;
  case STATEMENT_FETCH:
    PUSH(kernel->arena, &list, statement->fetch->value);
    PUSH(kernel->arena, &list, statement->fetch->inside);
    break;
  case STATEMENT_IF:
  case STATEMENT_WHILE:
    PUSH(kernel->arena, &list, statement->condition);
    break;
  case STATEMENT_OPERATION:
    return statement->operation.operands;
  case STATEMENT_DOT:
    break;
  }
  return list;
}

static bool names_variable(const Statement *statement, const Variable *variable) {
  if (statement->kind == STATEMENT_DOT)
    return statement->dot.accumulator == variable || statement->dot.left->variable == variable;
  return statement->kind == STATEMENT_ASSIGN && statement->assign.variable == variable;
}

bool statement_touches(const Kernel *kernel, const Statement *statement, const Variable *variable) {
  ExprList roots = statement_expressions(kernel, statement);
  ExprList nodes = expr_nodes(roots.items, roots.count);
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_VARIABLE && kernel_variable(kernel, nodes.items[i]) == variable)
      return true;
  FOR_EACH_STATEMENT (inner, &statement->body) {
    if (statement_touches(kernel, inner, variable))
      return true;
  }
  return names_variable(statement, variable);
}

bool statement_uses(const Statement *statement, const Fetch *fetch) {
  if (statement->kind == STATEMENT_DOT)
    return statement->dot.left == fetch || statement->dot.right == fetch;
  if (statement->kind == STATEMENT_FETCH)
    return statement->fetch == fetch && fetch->variable;
  FOR_EACH_STATEMENT (inner, &statement->body) {
    if (statement_uses(inner, fetch))
      return true;
  }
  return false;
}

bool loop_only_multiplies(const Loop *loop) {
  FOR_EACH_STATEMENT (statement, loop->body) {
    bool fetches = statement->kind == STATEMENT_FETCH && !statement->fetch->variable;
    bool steers = statement->kind == STATEMENT_ASSIGN && statement->assign.variable->steers;
    if (statement->kind != STATEMENT_DOT && !fetches && !steers)
      return false;
  }
  return true;
}

const Statement *statement_pipeline(const Statement *statement) {
  do
    statement = statement->parent;
  while (statement && statement->kind != STATEMENT_PIPELINE);
  return statement;
}

const KernelFacts *tile_facts(const Kernel *kernel) {
  return &kernel->facts;
}

bool tile_computes(const Kernel *kernel, ExprOp op) {
  for (int i = 0; i < kernel->statements.count; i++) {
    ExprList roots = statement_expressions(kernel, kernel->statements.items[i]);
    ExprList nodes = expr_nodes(roots.items, roots.count);
    for (int j = 0; j < nodes.count; j++)
      if (nodes.items[j]->op == op)
        return true;
  }
  return false;
}
