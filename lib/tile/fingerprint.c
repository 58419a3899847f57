#include "tile/fingerprint.h"

#include <llvm-c/Core.h>

#include "lowering_digests.h"
#include "support/hash.h"
#include "support/record.h"
#include "tile/ir.h"

#define SHAPE_FIELDS(X)        \
  X(NUMBER, warps)             \
  X(NUMBER, cluster)           \
  X(NUMBER_ARRAY, sizes)       \
  X(NUMBER_ARRAY, lengths)     \
  X(NUMBER, teams)             \
  X(NUMBER, registers)         \
  X(NUMBER, left_to_assembler) \
  X(NUMBER, overlap)           \
  X(NUMBER, short_last_items)
static RECORD_TABLE(shape_table, KernelShape, SHAPE_FIELDS)

static uint64_t hash_fetch(const Fetch *fetch, ExprHasher *hasher) {
  const DotOperand *operand = &fetch->operand;
  return HASH_WORDS(expr_hash(hasher, operand->element), operand->format, operand->side_axis,
                    operand->depth_axis, operand->same_in_cluster, operand->read_once,
                    operand->junk_past_side,
                    fetch->variable ? expr_hash(hasher, fetch->variable->name) : 0);
}

// What a statement says beside its expressions. The passes' additions follow from the rest.
static uint64_t hash_details(const Statement *statement, ExprHasher *hasher) {
  const Operation *operation = &statement->operation;
  switch (statement->kind) {
  case STATEMENT_ASSIGN:
    return HASH_WORDS(expr_hash(hasher, statement->assign.variable->name),
                      statement->assign.accuracy);
  case STATEMENT_STORE:
    return expr_hash_buffer(hasher, statement->store->buffer);
  case STATEMENT_FOR:
    return statement->loop.rolled;
  case STATEMENT_PIPELINE:
    return HASH_WORDS(statement->loop.channel->stages, statement->loop.channel->once);
  case STATEMENT_FETCH:
    return hash_fetch(statement->fetch, hasher);
  case STATEMENT_DOT:
    return HASH_WORDS(expr_hash(hasher, statement->dot.accumulator->name), statement->dot.from_zero,
                      hash_fetch(statement->dot.left, hasher),
                      hash_fetch(statement->dot.right, hasher));
  case STATEMENT_REDUCE:
    return HASH_WORDS(statement->reduction.op, statement->reduction.axis);
  case STATEMENT_OPERATION:
    return HASH_WORDS(operation->kind, operation->ordering, operation->op,
                      operation->touches_buffer ? expr_hash_buffer(hasher, operation->buffer) : 0);
  case STATEMENT_ITEMS:
  case STATEMENT_IF:
  case STATEMENT_WHILE:
    break;
  }
  return 0;
}

static uint64_t hash_block(const Kernel *kernel, const Block *block, ExprHasher *hasher) {
  uint64_t hash = 0;
  FOR_EACH_STATEMENT (statement, block) {
    uint64_t details = hash_details(statement, hasher);
    uint64_t body = hash_block(kernel, &statement->body, hasher);
    hash = HASH_WORDS(hash, statement->kind, details, body);
    ExprList roots = statement_expressions(kernel, statement);
    for (int i = 0; i < roots.count; i++)
      hash = HASH_WORDS(hash, expr_hash(hasher, roots.items[i]));
  }
  return hash;
}

uint64_t tile_fingerprint(const Kernel *kernel, ExprHasher *hasher) {
  Text shape = {.arena = kernel->arena};
  record_encode(&shape, shape_table, &kernel->shape);
  const Launch *launch = &kernel->facts.launch;
  unsigned llvm_release, minor, patch;
  LLVMGetVersion(&llvm_release, &minor, &patch);
  uint64_t body = hash_block(kernel, &kernel->body, hasher);
  return HASH_WORDS(kernel->target->vendor == VENDOR_AMD ? AMD_LOWERING : NVIDIA_LOWERING,
                    llvm_release, kernel->target->features, launch->blocks, launch->threads,
                    launch->shared_bytes, launch->tensor_map_count,
                    digest_of(shape.bytes, shape.length).low, body);
}
