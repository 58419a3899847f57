// What the files behind scalar.h share.
#pragma once

#include "tile/llvm/scalar.h"

// scalar.c: float instructions, in the type of their first operand and without fast-math flags.
Value scalar_intrinsic(const Builder *builder, const char *name, Values arguments); // "fabs".
Value float_like(Value like, double value);
Value float_add(const Builder *builder, Value left, Value right);
Value float_mul(const Builder *builder, Value left, Value right);
Value float_fma(const Builder *builder, Value left, Value right, Value addend);
Value float_abs(const Builder *builder, Value value);
Value float_compare(const Builder *builder, LLVMRealPredicate predicate, Value value, double limit);
Value float_from_bits(const Builder *builder, Value bits); // Of an f32.
Value float_bits(const Builder *builder, Value value);     // Of an f32.

// scalar_convert.c. Floats narrower than f32 compute in f32; f32 and f64 pass through these two.
Value float_widen(const Builder *builder, shunt_type_t type, Value value);
Value float_narrow(const Builder *builder, shunt_type_t type, Value value);
Value scalar_convert(const Builder *builder, Expr node, Value operand);

// scalar_math.c: division and transcendentals, on widened operands.
Value scalar_math(const Builder *builder, Expr node, const Value *operands, Accuracy accuracy);

// What a GPU's special function unit gives for an f32, within 2 ulp unless noted. The NORMAL forms
// may flush a denormal operand or result, and are a single instruction.
typedef enum Estimate {
  ESTIMATE_EXP2,
  ESTIMATE_EXP2_NORMAL,
  ESTIMATE_LOG2, // Within 2^-22 of the truth between 0.5 and 2.
  ESTIMATE_RECIPROCAL_NORMAL,
  ESTIMATE_RSQRT,
  ESTIMATE_SQRT,
  ESTIMATE_TANH, // Good to 11 bits. Needs FEATURE_APPROX_TANH.
  ESTIMATE_COUNT
} Estimate;

// What differs between vendors.
typedef struct ScalarVendor {
  Value (*estimate)(const Builder *builder, Estimate estimate, Value operand);
  Value (*divide)(const Builder *builder, Value dividend, Value divisor); // f32, within 2 ulp.

  // The symbol in the math library for C's function `name` ("sin") on f32 or f64.
  const char *(*library_symbol)(Arena *arena, const char *name, shunt_type_t type);

  // Between fp8 and f32, or NULL where the target has no instruction for `type`.
  Value (*decode_fp8)(const Builder *builder, shunt_type_t type, Value value);
  Value (*encode_fp8)(const Builder *builder, shunt_type_t type, Value value);

  // For 16 bits and more. NULL where the instruction that negates does so to a NaN too.
  Value (*flip_sign)(const Builder *builder, shunt_type_t type, Value value);
} ScalarVendor;

extern const ScalarVendor scalar_nvidia, scalar_amd;

const ScalarVendor *scalar_vendor(const Builder *builder);
