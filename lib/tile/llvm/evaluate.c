// Expressions to instructions. A node is computed once for all the registers that it cannot tell
// apart, indices stay in 32 bits where their bounds allow, and neighbouring loads become vectors.
#include "support/numbers.h"
#include "tile/llvm/lowering.h"

// Keys beside a register's number in a frame's values.
static const uint64_t THREAD_PART = UINT64_C(1) << 32, BASE_ADDRESS = UINT64_C(2) << 32;

static Value evaluate(Frame *frame, Expr node, uint32_t slot);

Frame frame_begin(Lowering *lowering, const Layout *layout, Value thread, shunt_type_t result) {
  bool narrow = type_is_float(result) && type_bits(result) <= 16;
  return (Frame){.lowering = lowering,
                 .layout = layout ? *layout : (Layout){.registers.count = 0},
                 .thread = thread,
                 .accuracies = {narrow ? ACCURACY_16_BITS : ACCURACY_FULL,
                                {.arena = lowering->builder->arena}},
                 .values = {.arena = lowering->builder->arena}};
}

int index_bits(Expr index) {
  return index->min >= INT32_MIN && index->max <= INT32_MAX ? 32 : 64;
}

Value lower_linear_map(Lowering *lowering, Value number, const int *images, int count) {
  const Builder *builder = lowering->builder;
  // Bits that move by the same distance move together.
  uint32_t moving_by[64] = {0};
  for (int bit = 0; bit < count; bit++)
    for (uint32_t image = images[bit]; image; image &= image - 1)
      moving_by[32 + __builtin_ctz(image) - bit] |= UINT32_C(1) << bit;

  Value result = llvm_i32(builder, 0);
  for (int distance = -32; distance < 32; distance++) {
    if (!moving_by[32 + distance])
      continue;
    Value bits = llvm_and(builder, number, llvm_i32(builder, moving_by[32 + distance]));
    bits = distance < 0 ? llvm_lshr(builder, bits, -distance) : llvm_shl(builder, bits, distance);
    result = LLVMIsNull(result) ? bits : llvm_xor(builder, result, bits);
  }
  return result;
}

Value lower_coordinate(Lowering *lowering, const Bases *threads, Value thread, int axis) {
  int images[MAX_BASES];
  for (int bit = 0; bit < threads->count; bit++)
    images[bit] = threads->of[bit].axis == axis ? threads->of[bit].step : 0;
  return lower_linear_map(lowering, thread, images, threads->count);
}

static Value remember(Frame *frame, Expr node, uint64_t key, Value value) {
  map_put(&frame->values, node, key, value);
  return value;
}

static uint32_t relevant_bits(const Frame *frame, Expr node) {
  return bases_on_axes(&frame->layout.registers, node->axes);
}

// An index as what the thread computes and what is known of the register, so that the registers of
// a tile share one address and differ by immediates.
typedef struct Parts {
  Value computed;
  int64_t known;
  uint32_t computed_for; // The register bits that `computed` depends on.
} Parts;

static Value thread_coordinate(Frame *frame, Expr coordinate) {
  Value known = map_get(&frame->values, coordinate, THREAD_PART);
  return known ? known
               : remember(frame, coordinate, THREAD_PART,
                          lower_coordinate(frame->lowering, &frame->layout.threads, frame->thread,
                                           (int)coordinate->number));
}

static Value computed_part(Frame *frame, Expr sum, uint32_t slot) {
  const Builder *builder = frame->lowering->builder;
  int bits = index_bits(sum);
  Value total = llvm_resize(builder, llvm_i64(builder, sum->number), bits);
  for (int i = 0; i < sum->operand_count; i++) {
    Expr atom = sum->operands[i];
    Value term =
        atom->op == EXPR_COORDINATE ? thread_coordinate(frame, atom) : evaluate(frame, atom, slot);
    term = llvm_resize(builder, term, bits);
    if (sum->weights[i] != 1)
      term = llvm_mul(builder, term, llvm_like(term, sum->weights[i]));
    total = LLVMIsNull(total) ? term : llvm_add(builder, term, total);
  }
  return total;
}

static Parts index_parts(Frame *frame, Expr index, uint32_t slot) {
  const Bases *registers = &frame->layout.registers;
  if (index->op == EXPR_COORDINATE)
    return (Parts){thread_coordinate(frame, index),
                   bases_coordinate(registers, slot, (int)index->number), 0};
  if (index->op != EXPR_SUM)
    return (Parts){evaluate(frame, index, slot), 0, slot & relevant_bits(frame, index)};

  Parts parts = {0};
  for (int i = 0; i < index->operand_count; i++) {
    Expr atom = index->operands[i];
    if (atom->op == EXPR_COORDINATE)
      parts.known += index->weights[i] * bases_coordinate(registers, slot, (int)atom->number);
    else
      parts.computed_for |= slot & relevant_bits(frame, atom);
  }
  uint64_t key = THREAD_PART | parts.computed_for;
  parts.computed = map_get(&frame->values, index, key);
  if (!parts.computed)
    parts.computed = remember(frame, index, key, computed_part(frame, index, slot));
  return parts;
}

static Value buffer_pointer(const Lowering *lowering, int buffer) {
  const Kernel *kernel = lowering->kernel;
  if (buffer < 0)
    return llvm_byte_offset(lowering->builder, lowering->shared,
                            llvm_i32(lowering->builder, kernel_array(kernel, buffer)->offset));
  int slot = 0;
  while (kernel->slots.items[slot] != buffer)
    slot++;
  return LLVMGetParam(lowering->function, kernel->tensor_maps.count + slot);
}

Value frame_address(Frame *frame, int buffer, shunt_type_t type, Expr offset, uint32_t slot) {
  const Builder *builder = frame->lowering->builder;
  int bytes = shunt_type_bytes(type);
  // In per-thread code, offsets that differ by a constant share an address too.
  int64_t constant = offset->op == EXPR_SUM && !offset->axes && offset->number <= offset->min
                         ? max64(offset->number, 0)
                         : 0;
  offset = index_offset(offset, -constant);
  Parts parts = index_parts(frame, offset, slot);
  parts.known += constant;
  int bits = buffer < 0 ? 32 : 64;
  uint64_t key = BASE_ADDRESS | (uint64_t)buffer << 40 | (uint64_t)bytes << 34 | parts.computed_for;
  Value base = map_get(&frame->values, offset, key);
  if (!base) {
    Value moved = llvm_shl(builder, llvm_resize(builder, parts.computed, bits), floor_log2(bytes));
    base = llvm_byte_offset(builder, buffer_pointer(frame->lowering, buffer), moved);
    remember(frame, offset, key, base);
  }
  return llvm_byte_offset(builder, base,
                          llvm_resize(builder, llvm_i64(builder, parts.known * bytes), bits));
}

Vector vector_along(const Layout *layout, int axis, int width) {
  return (Vector){axis, width, bases_number(&layout->registers, axis, width - 1)};
}

Vector vector_of_access(const Layout *layout, Expr offset, Expr condition, shunt_type_t type) {
  int axis = index_fastest_axis(offset);
  int run = layout_run(layout, axis, MAX_VECTOR_BYTES / shunt_type_bytes(type));
  return vector_along(layout, axis, index_vector_width(offset, condition, axis, run));
}

uint32_t vector_slot(const Layout *layout, Vector vector, uint32_t first, int element) {
  return first | bases_number(&layout->registers, vector.axis, element);
}

// A load that is not wanted reads the buffer's start instead. Without branches, all of a tile's
// loads can be in flight together.
static Value evaluate_load(Frame *frame, Expr load, uint32_t slot) {
  Lowering *lowering = frame->lowering;
  const Builder *builder = lowering->builder;
  Expr offset = load->operands[0], condition = load->operands[1];
  Vector vector = vector_of_access(&frame->layout, offset, condition, load->type);
  uint32_t first = slot & ~vector.mask;
  int buffer = (int)load->number;

  Value address = frame_address(frame, buffer, load->type, offset, first);
  if (!expr_is_true(condition))
    address = llvm_select(builder, evaluate(frame, condition, first), address,
                          buffer_pointer(lowering, buffer));
  Value elements[MAX_VECTOR_BYTES];
  llvm_load_elements(builder, address, load->type, vector.width,
                     !kernel_writes(lowering->kernel, buffer), elements);
  for (int i = 0; i < vector.width; i++)
    remember(frame, load, vector_slot(&frame->layout, vector, first, i), elements[i]);
  return map_get(&frame->values, load, slot);
}

static Value evaluate_digit(Frame *frame, Expr node, uint32_t slot) {
  const Builder *builder = frame->lowering->builder;
  int bits = node->number > INT32_MAX ? 64 : index_bits(node->operands[0]);
  Value whole = llvm_resize(builder, evaluate(frame, node->operands[0], slot), bits);
  LLVMOpcode opcode = node->op == EXPR_QUOTIENT ? LLVMUDiv : LLVMURem;
  return LLVMBuildBinOp(builder->ir, opcode, whole, llvm_like(whole, node->number), "");
}

// NULL unless the node widens a byte, and the back end has a way to do two together.
static Value evaluate_in_pair(Frame *frame, Expr node, uint32_t slot) {
  Lowering *lowering = frame->lowering;
  const Builder *builder = lowering->builder;
  bool widens = node->op == EXPR_SITOFP || node->op == EXPR_UITOFP || node->op == EXPR_EXTF;
  if (!frame->in_pairs || !lowering->backend->widen_pair || !widens ||
      type_bits(node->type) != 16 || type_bits(node->operands[0]->type) != 8 ||
      !(relevant_bits(frame, node) & 1))
    return NULL;
  Value bytes[] = {evaluate(frame, node->operands[0], slot & ~1U),
                   evaluate(frame, node->operands[0], slot | 1)};
  Value packed =
      llvm_bitcast(builder, llvm_pack(builder, bytes, 2), llvm_integer_type(builder, 16));
  Value pair = lowering->backend->widen_pair(lowering, node, packed);
  if (!pair)
    return NULL;
  remember(frame, node, slot ^ 1, llvm_unpack(builder, pair, !(slot & 1)));
  return llvm_unpack(builder, pair, (int)slot & 1);
}

// Arithmetic does not keep a NaN's sign, and negates its operands for nothing.
static Value evaluate_operand(Frame *frame, Expr node, Expr operand, uint32_t slot) {
  bool is_arithmetic = node->op >= EXPR_ADDF && node->op <= EXPR_ERFC && node->op != EXPR_NEGF &&
                       node->op != EXPR_COPYSIGN;
  if (operand->op != EXPR_NEGF || !(is_arithmetic || node->op == EXPR_CMPF))
    return frame_value(frame, operand, slot);
  Value value = frame_value(frame, operand->operands[0], slot);
  return scalar_negate_number(frame->lowering->builder, operand, value);
}

static Value compute(Frame *frame, Expr node, uint32_t slot) {
  Lowering *lowering = frame->lowering;
  const Builder *builder = lowering->builder;
  switch (node->op) {
  case EXPR_VARIABLE: {
    const Variable *variable = kernel_variable(lowering->kernel, node);
    uint32_t own_slot = bits_gather(slot, relevant_bits(frame, node));
    return lower_variable(lowering, variable, own_slot);
  }
  case EXPR_COORDINATE:
  case EXPR_SUM: {
    Parts parts = index_parts(frame, node, slot);
    return parts.known ? llvm_add(builder, parts.computed, llvm_like(parts.computed, parts.known))
                       : parts.computed;
  }
  case EXPR_QUOTIENT:
  case EXPR_REMAINDER:
    return evaluate_digit(frame, node, slot);
  case EXPR_LOAD:
    return evaluate_load(frame, node, slot);
  default: {
    Accuracy accuracy = accuracy_of(&frame->accuracies, node);
    Value paired = evaluate_in_pair(frame, node, slot), operands[3];
    if (paired)
      return paired;
    for (int i = 0; i < node->operand_count; i++)
      operands[i] = evaluate_operand(frame, node, node->operands[i], slot);
    return scalar_emit(builder, node, operands, accuracy);
  }
  }
}

// An i64 may come back as an i32.
static Value evaluate(Frame *frame, Expr node, uint32_t slot) {
  slot &= relevant_bits(frame, node);
  Value known = map_get(&frame->values, node, slot);
  return known ? known : remember(frame, node, slot, compute(frame, node, slot));
}

Value frame_value(Frame *frame, Expr expr, uint32_t slot) {
  Value value = evaluate(frame, expr, slot);
  return expr->type == SHUNT_I64 ? llvm_resize(frame->lowering->builder, value, 64) : value;
}

Value lower_index(Lowering *lowering, Expr index, int bits) {
  Frame frame = frame_begin(lowering, NULL, lowering->thread, index->type);
  return llvm_resize(lowering->builder, evaluate(&frame, index, 0), bits);
}
