#include "tile/llvm/scalar.h"

#include <math.h>

#include "tile/llvm/scalar_parts.h"

const ScalarVendor *scalar_vendor(const Builder *builder) {
  static const ScalarVendor *const vendors[] = {[VENDOR_NVIDIA] = &scalar_nvidia,
                                                [VENDOR_AMD] = &scalar_amd};
  return vendors[builder->target->vendor];
}

static const char *mangled(const Builder *builder, Type type) {
  static const char *const floats[] = {[LLVMHalfTypeKind] = "f16",
                                       [LLVMBFloatTypeKind] = "bf16",
                                       [LLVMFloatTypeKind] = "f32",
                                       [LLVMDoubleTypeKind] = "f64"};
  if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
    return arena_format(builder->arena, "i%u", LLVMGetIntTypeWidth(type));
  return floats[LLVMGetTypeKind(type)];
}

Value scalar_intrinsic(const Builder *builder, const char *name, Values arguments) {
  Type type = LLVMTypeOf(arguments.items[0]);
  const char *symbol = arena_format(builder->arena, "llvm.%s.%s", name, mangled(builder, type));
  return llvm_call(builder, symbol, type, arguments);
}

Value float_like(Value like, double value) {
  return LLVMConstReal(LLVMTypeOf(like), value);
}

Value float_add(const Builder *builder, Value left, Value right) {
  return LLVMBuildFAdd(builder->ir, left, right, "");
}

Value float_mul(const Builder *builder, Value left, Value right) {
  return LLVMBuildFMul(builder->ir, left, right, "");
}

Value float_fma(const Builder *builder, Value left, Value right, Value addend) {
  return scalar_intrinsic(builder, "fma", VALUES(left, right, addend));
}

Value float_abs(const Builder *builder, Value value) {
  return scalar_intrinsic(builder, "fabs", VALUES(value));
}

Value float_compare(const Builder *builder, LLVMRealPredicate predicate, Value value,
                    double limit) {
  return LLVMBuildFCmp(builder->ir, predicate, value, float_like(value, limit), "");
}

Value float_from_bits(const Builder *builder, Value bits) {
  return llvm_bitcast(builder, bits, llvm_type(builder, SHUNT_F32));
}

Value float_bits(const Builder *builder, Value value) {
  return llvm_bitcast(builder, value, llvm_type(builder, SHUNT_I32));
}

// The ops that LLVM has as an instruction or an intrinsic.
typedef struct Direct {
  const char *intrinsic;
  LLVMOpcode opcode;
  bool in_16_bits; // It runs on f16 and bf16 as they are.
} Direct;

static const Direct directs[EXPR_OP_COUNT] = {
    [EXPR_ADDI] = {.opcode = LLVMAdd},
    [EXPR_SUBI] = {.opcode = LLVMSub},
    [EXPR_MULI] = {.opcode = LLVMMul},
    [EXPR_DIVSI] = {.opcode = LLVMSDiv},
    [EXPR_DIVUI] = {.opcode = LLVMUDiv},
    [EXPR_REMSI] = {.opcode = LLVMSRem},
    [EXPR_REMUI] = {.opcode = LLVMURem},
    [EXPR_ANDI] = {.opcode = LLVMAnd},
    [EXPR_ORI] = {.opcode = LLVMOr},
    [EXPR_XORI] = {.opcode = LLVMXor},
    [EXPR_SHLI] = {.opcode = LLVMShl},
    [EXPR_SHRSI] = {.opcode = LLVMAShr},
    [EXPR_SHRUI] = {.opcode = LLVMLShr},
    [EXPR_MINSI] = {.intrinsic = "smin"},
    [EXPR_MINUI] = {.intrinsic = "umin"},
    [EXPR_MAXSI] = {.intrinsic = "smax"},
    [EXPR_MAXUI] = {.intrinsic = "umax"},
    [EXPR_ABSI] = {.intrinsic = "abs"},
    [EXPR_CTLZ] = {.intrinsic = "ctlz"},
    [EXPR_CTTZ] = {.intrinsic = "cttz"},
    [EXPR_CTPOP] = {.intrinsic = "ctpop"},
    [EXPR_ADDF] = {.opcode = LLVMFAdd, .in_16_bits = true},
    [EXPR_SUBF] = {.opcode = LLVMFSub, .in_16_bits = true},
    [EXPR_MULF] = {.opcode = LLVMFMul, .in_16_bits = true},
    [EXPR_NEGF] = {.opcode = LLVMFNeg, .in_16_bits = true},
    [EXPR_MINIMUMF] = {.intrinsic = "minimum", .in_16_bits = true},
    [EXPR_MAXIMUMF] = {.intrinsic = "maximum", .in_16_bits = true},
    [EXPR_ABSF] = {.intrinsic = "fabs", .in_16_bits = true},
    [EXPR_COPYSIGN] = {.intrinsic = "copysign", .in_16_bits = true},
    [EXPR_MINNUMF] = {.intrinsic = "minimumnum"},
    [EXPR_MAXNUMF] = {.intrinsic = "maximumnum"},
    [EXPR_FMA] = {.intrinsic = "fma"},
    [EXPR_FLOOR] = {.intrinsic = "floor"},
    [EXPR_CEIL] = {.intrinsic = "ceil"},
    [EXPR_TRUNC] = {.intrinsic = "trunc"},
    [EXPR_ROUND] = {.intrinsic = "round"},
    [EXPR_ROUNDEVEN] = {.intrinsic = "roundeven"},
};

static Value emit_direct(const Builder *builder, ExprOp op, Values operands) {
  const Direct *direct = &directs[op];
  if (direct->intrinsic)
    return scalar_intrinsic(builder, direct->intrinsic, operands);
  if (operands.count == 1)
    return LLVMBuildFNeg(builder->ir, operands.items[0], "");
  return LLVMBuildBinOp(builder->ir, direct->opcode, operands.items[0], operands.items[1], "");
}

static Value emit_constant(const Builder *builder, Expr node) {
  Value zero = LLVMConstNull(llvm_integer_type(builder, type_bits(node->type)));
  return LLVMConstBitCast(llvm_like(zero, node->number), llvm_type(builder, node->type));
}

static bool may_equal(Expr expr, int64_t value) {
  return expr->min <= value && value <= expr->max;
}

// A host traps on a zero divisor and on the least integer over -1. Both divide by 1 here.
static Value emit_integer_division(const Builder *builder, Expr node, Value dividend,
                                   Value divisor) {
  int bits = type_bits(node->type);
  if (bits == 1)
    return node->op == EXPR_DIVSI || node->op == EXPR_DIVUI ? dividend : llvm_i1(builder, false);
  int64_t least = INT64_MIN >> (64 - bits);
  Value traps = llvm_i1(builder, false);
  if (may_equal(node->operands[1], 0))
    traps = llvm_icmp(builder, LLVMIntEQ, divisor, llvm_like(divisor, 0));
  if ((node->op == EXPR_DIVSI || node->op == EXPR_REMSI) && may_equal(node->operands[0], least) &&
      may_equal(node->operands[1], -1)) {
    Value overflows =
        llvm_and(builder, llvm_icmp(builder, LLVMIntEQ, dividend, llvm_like(dividend, least)),
                 llvm_icmp(builder, LLVMIntEQ, divisor, llvm_like(divisor, -1)));
    traps = llvm_or(builder, overflows, traps);
  }
  if (traps != llvm_i1(builder, false))
    divisor = llvm_select(builder, traps, llvm_like(divisor, 1), divisor);
  return emit_direct(builder, node->op, VALUES(dividend, divisor));
}

// Import has already chosen the value of an oversized shift, so here it need only not be poison.
static Value emit_shift(const Builder *builder, Expr node, Values operands) {
  Value shifted = emit_direct(builder, node->op, operands);
  Expr amount = node->operands[1];
  bool fits = amount->min >= 0 && amount->max < type_bits(node->type);
  return fits ? shifted : LLVMBuildFreeze(builder->ir, shifted, "");
}

static Value emit_integer(const Builder *builder, Expr node, const Value *operands) {
  switch (node->op) {
  case EXPR_DIVSI:
  case EXPR_DIVUI:
  case EXPR_REMSI:
  case EXPR_REMUI:
    return emit_integer_division(builder, node, operands[0], operands[1]);
  case EXPR_SHLI:
  case EXPR_SHRSI:
  case EXPR_SHRUI:
    return emit_shift(builder, node, (Values){operands, 2});
  case EXPR_ABSI:
  case EXPR_CTLZ:
  case EXPR_CTTZ: // The flag says that no operand gives poison.
    return emit_direct(builder, node->op, VALUES(operands[0], llvm_i1(builder, false)));
  default:
    return emit_direct(builder, node->op, (Values){operands, node->operand_count});
  }
}

// The reciprocal of a constant power of two, if `divisor`'s type holds it exactly, else 0.
static double exact_reciprocal(Expr divisor) {
  if (!expr_is_constant(divisor))
    return 0;
  int exponent = 0;
  double value = expr_float_value(divisor);
  double held = shunt_float_decode(divisor->type, shunt_float_encode(divisor->type, 1 / value));
  return fabs(frexp(value, &exponent)) == 0.5 && held * value == 1 ? held : 0;
}

// Some f32 with the same sign bit, which widening a NaN would lose.
static Value sign_of_fp8(const Builder *builder, Value value) {
  return float_from_bits(builder,
                         LLVMBuildSExt(builder->ir, value, llvm_type(builder, SHUNT_I32), ""));
}

static Value emit_float(const Builder *builder, Expr node, const Value *operands,
                        Accuracy accuracy) {
  double reciprocal = node->op == EXPR_DIVF ? exact_reciprocal(node->operands[1]) : 0;
  ExprOp op = reciprocal != 0 ? EXPR_MULF : node->op;
  const Direct *direct = &directs[op];
  bool widens = type_bits(node->type) != 16 || !direct->in_16_bits;

  Value values[3] = {NULL};
  for (int i = 0; i < node->operand_count; i++)
    values[i] = widens ? float_widen(builder, node->type, operands[i]) : operands[i];
  if (reciprocal != 0)
    values[1] = float_like(values[0], reciprocal);
  if (op == EXPR_COPYSIGN && type_bits(node->type) <= 8)
    values[1] = sign_of_fp8(builder, operands[1]);
  Value result = direct->opcode || direct->intrinsic
                     ? emit_direct(builder, op, (Values){values, node->operand_count})
                     : scalar_math(builder, node, values, accuracy);
  return widens ? float_narrow(builder, node->type, result) : result;
}

static Value emit_integer_comparison(const Builder *builder, Expr node, const Value *operands) {
  static const LLVMIntPredicate predicates[] = {[CMPI_EQ] = LLVMIntEQ,   [CMPI_NE] = LLVMIntNE,
                                                [CMPI_SLT] = LLVMIntSLT, [CMPI_SLE] = LLVMIntSLE,
                                                [CMPI_SGT] = LLVMIntSGT, [CMPI_SGE] = LLVMIntSGE,
                                                [CMPI_ULT] = LLVMIntULT, [CMPI_ULE] = LLVMIntULE,
                                                [CMPI_UGT] = LLVMIntUGT, [CMPI_UGE] = LLVMIntUGE};
  return llvm_icmp(builder, predicates[node->number], operands[0], operands[1]);
}

static Value emit_float_comparison(const Builder *builder, Expr node, const Value *operands) {
  static const LLVMRealPredicate predicates[] = {[CMPF_FALSE] = LLVMRealPredicateFalse,
                                                 [CMPF_OEQ] = LLVMRealOEQ,
                                                 [CMPF_OGT] = LLVMRealOGT,
                                                 [CMPF_OGE] = LLVMRealOGE,
                                                 [CMPF_OLT] = LLVMRealOLT,
                                                 [CMPF_OLE] = LLVMRealOLE,
                                                 [CMPF_ONE] = LLVMRealONE,
                                                 [CMPF_ORD] = LLVMRealORD,
                                                 [CMPF_UEQ] = LLVMRealUEQ,
                                                 [CMPF_UGT] = LLVMRealUGT,
                                                 [CMPF_UGE] = LLVMRealUGE,
                                                 [CMPF_ULT] = LLVMRealULT,
                                                 [CMPF_ULE] = LLVMRealULE,
                                                 [CMPF_UNE] = LLVMRealUNE,
                                                 [CMPF_UNO] = LLVMRealUNO,
                                                 [CMPF_TRUE] = LLVMRealPredicateTrue};
  shunt_type_t type = node->operands[0]->type;
  Value left = float_widen(builder, type, operands[0]);
  Value right = float_widen(builder, type, operands[1]);
  return LLVMBuildFCmp(builder->ir, predicates[node->number], left, right, "");
}

Value scalar_negate_number(const Builder *builder, Expr node, Value operand) {
  return emit_float(builder, node, &operand, ACCURACY_FULL);
}

// A total order sorts a NaN by its sign, so that is flipped like any other.
static Value emit_negation(const Builder *builder, Expr node, Value operand) {
  const ScalarVendor *vendor = scalar_vendor(builder);
  if (type_bits(node->type) == 8 && type_facts(node->type)->specials != SPECIALS_FNUZ)
    return llvm_xor(builder, operand, llvm_like(operand, INT8_MIN));
  if (type_bits(node->type) >= 16 && vendor->flip_sign)
    return vendor->flip_sign(builder, node->type, operand);
  return scalar_negate_number(builder, node, operand);
}

Value scalar_emit(const Builder *builder, Expr node, const Value *operands, Accuracy accuracy) {
  if (node->op == EXPR_NEGF)
    return emit_negation(builder, node, operands[0]);
#define X(name, spelling, arity) case EXPR_##name:
  switch (node->op) {
    EXPR_INTEGER_OPS(X)
    return emit_integer(builder, node, operands);
    EXPR_FLOAT_OPS(X)
    return emit_float(builder, node, operands, accuracy);
    EXPR_CAST_OPS(X)
    return scalar_convert(builder, node, operands[0]);
  case EXPR_CMPI:
    return emit_integer_comparison(builder, node, operands);
  case EXPR_CMPF:
    return emit_float_comparison(builder, node, operands);
  case EXPR_SELECT:
    return llvm_select(builder, operands[0], operands[1], operands[2]);
  default:
    return emit_constant(builder, node);
  }
#undef X
}
