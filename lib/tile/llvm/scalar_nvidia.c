// NVIDIA's special function instructions, fp8 conversions and math library.
#include "tile/llvm/control.h"
#include "tile/llvm/scalar_parts.h"

static Value estimate(const Builder *builder, Estimate kind, Value operand) {
  static const char *const intrinsics[ESTIMATE_COUNT] = {
      [ESTIMATE_EXP2] = "llvm.nvvm.ex2.approx.f32",
      [ESTIMATE_EXP2_NORMAL] = "llvm.nvvm.ex2.approx.ftz.f32",
      [ESTIMATE_LOG2] = "llvm.nvvm.lg2.approx.f",
      [ESTIMATE_RECIPROCAL_NORMAL] = "llvm.nvvm.rcp.approx.ftz.f",
      [ESTIMATE_RSQRT] = "llvm.nvvm.rsqrt.approx.f",
      [ESTIMATE_SQRT] = "llvm.nvvm.sqrt.approx.f",
      [ESTIMATE_TANH] = "llvm.tanh.f32",
  };
  Value call = llvm_call(builder, intrinsics[kind], LLVMTypeOf(operand), VALUES(operand));
  if (kind == ESTIMATE_TANH) // LLVM has no other name for tanh.approx.
    LLVMSetFastMathFlags(call, LLVMFastMathApproxFunc);
  return call;
}

static Value divide(const Builder *builder, Value dividend, Value divisor) {
  return llvm_call(builder, "llvm.nvvm.div.full", LLVMTypeOf(dividend), VALUES(dividend, divisor));
}

static const char *library_symbol(Arena *arena, const char *name, shunt_type_t type) {
  return arena_format(arena, "__nv_%s%s", name, type == SHUNT_F32 ? "f" : "");
}

static Value decode_fp8(const Builder *builder, shunt_type_t type, Value value) {
  if (type != SHUNT_F8E4M3FN || !target_has(builder->target, FEATURE_MMA_FP8))
    return NULL;
  Value pair = LLVMBuildZExt(builder->ir, value, llvm_type(builder, SHUNT_I16), "");
  Value halves = llvm_call(builder, "llvm.nvvm.e4m3x2.to.f16x2.rn",
                           LLVMVectorType(llvm_type(builder, SHUNT_F16), 2), VALUES(pair));
  Value half = LLVMBuildExtractElement(builder->ir, halves, llvm_i32(builder, 0), "");
  return LLVMBuildFPExt(builder->ir, half, llvm_type(builder, SHUNT_F32), "");
}

// The instruction saturates. The code after the largest number is what an overflow should give.
static Value encode_fp8(const Builder *builder, shunt_type_t type, Value value) {
  if ((type != SHUNT_F8E4M3FN && type != SHUNT_F8E5M2) ||
      !target_has(builder->target, FEATURE_MMA_FP8))
    return NULL;
  bool is_e4m3 = type == SHUNT_F8E4M3FN;
  Value pair =
      llvm_call(builder, is_e4m3 ? "llvm.nvvm.ff.to.e4m3x2.rn" : "llvm.nvvm.ff.to.e5m2x2.rn",
                llvm_type(builder, SHUNT_I16), VALUES(float_like(value, 0), value));
  Value magnitude = float_abs(builder, value);
  Value overflows = is_e4m3 ? float_compare(builder, LLVMRealOGT, magnitude, 464)
                            : float_compare(builder, LLVMRealOGE, magnitude, 61440);
  pair = llvm_add(builder, pair, LLVMBuildZExt(builder->ir, overflows, LLVMTypeOf(pair), ""));
  return LLVMBuildTrunc(builder->ir, pair, llvm_type(builder, type), "");
}

// LLVM would turn a mask that it can see back into the instruction.
static Value flip_sign(const Builder *builder, shunt_type_t type, Value value) {
  int bits = type_bits(type);
  Value one = llvm_i32(builder, 1);
  one = llvm_assembly(builder, "", "=r,0", LLVMTypeOf(one), VALUES(one));
  Value mask = llvm_shl(builder, llvm_resize(builder, one, bits), bits - 1);
  Value flipped = llvm_xor(builder, llvm_bitcast(builder, value, LLVMTypeOf(mask)), mask);
  return llvm_bitcast(builder, flipped, LLVMTypeOf(value));
}

const ScalarVendor scalar_nvidia = {estimate,   divide,     library_symbol,
                                    decode_fp8, encode_fp8, flip_sign};
