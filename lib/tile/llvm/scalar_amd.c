// AMD's transcendental instructions, fp8 conversions and math library.
#include "tile/llvm/scalar_parts.h"

// The instructions flush denormals, so a root takes one as 2^24 times itself and scales back.
static Value root(const Builder *builder, const char *name, Value operand, double correction) {
  Value is_tiny = float_compare(builder, LLVMRealOLT, operand, 0x1p-126);
  Value one = float_like(operand, 1);
  Value before = llvm_select(builder, is_tiny, float_like(operand, 0x1p24), one);
  Value after = llvm_select(builder, is_tiny, float_like(operand, correction), one);
  Value scaled = float_mul(builder, operand, before);
  return float_mul(builder, scalar_intrinsic(builder, name, VALUES(scaled)), after);
}

static Value estimate(const Builder *builder, Estimate kind, Value operand) {
  // LLVM wraps the instructions for its own exp2 and log2 so that they keep denormals.
  static const char *const intrinsics[ESTIMATE_COUNT] = {
      [ESTIMATE_EXP2] = "exp2",
      [ESTIMATE_EXP2_NORMAL] = "amdgcn.exp2",
      [ESTIMATE_LOG2] = "log2",
      [ESTIMATE_RECIPROCAL_NORMAL] = "amdgcn.rcp",
  };
  if (kind == ESTIMATE_SQRT)
    return root(builder, "amdgcn.sqrt", operand, 0x1p-12);
  if (kind == ESTIMATE_RSQRT)
    return root(builder, "amdgcn.rsq", operand, 0x1p12);
  return scalar_intrinsic(builder, intrinsics[kind], VALUES(operand));
}

// The correctly rounded quotient takes only a few instructions more than a close one.
static Value divide(const Builder *builder, Value dividend, Value divisor) {
  return LLVMBuildFDiv(builder->ir, dividend, divisor, "");
}

static const char *library_symbol(Arena *arena, const char *name, shunt_type_t type) {
  return arena_format(arena, "__ocml_%s_f%d", name, type_bits(type));
}

// The same instruction reads FNUZ codes on one target and OCP codes on the next.
static Value decode_fp8(const Builder *builder, shunt_type_t type, Value value) {
  bool is_fnuz = type == SHUNT_F8E4M3FNUZ || type == SHUNT_F8E5M2FNUZ;
  if ((!is_fnuz && type != SHUNT_F8E4M3FN && type != SHUNT_F8E5M2) ||
      !target_has(builder->target, is_fnuz ? FEATURE_MMA_FNUZ : FEATURE_MMA_FP8))
    return NULL;
  bool is_e4m3 = type_facts(type)->exponent_bits == 4;
  Value word = LLVMBuildZExt(builder->ir, value, llvm_type(builder, SHUNT_I32), "");
  return llvm_call(builder, is_e4m3 ? "llvm.amdgcn.cvt.f32.fp8" : "llvm.amdgcn.cvt.f32.bf8",
                   llvm_type(builder, SHUNT_F32), VALUES(word, llvm_like(word, 0)));
}

// What the instructions make of an overflow depends on a mode register, so plain code encodes.
static Value encode_fp8(const Builder *builder, shunt_type_t type, Value value) {
  (void)builder, (void)type, (void)value;
  return NULL;
}

const ScalarVendor scalar_amd = {estimate, divide, library_symbol, decode_fp8, encode_fp8, NULL};
