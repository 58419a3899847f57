// Dots with wgmma: four warps together multiply 64 rows by the tile's whole width, 32 bytes deep,
// while the warps go on. The right operand is read from shared memory, and the left one from there
// or from registers.
#include "support/numbers.h"
#include "support/text.h"
#include "tile/nvidia/nvidia.h"

enum { ROWS = 64, MOST_COLUMNS = 256, DEPTH_BYTES = 32, FRAGMENT_WORDS = 4 };

static bool wants_depth_inner(Format format) {
  return ptx_format_bytes(format) != 2;
}

static Refusal accumulator_layout(const Kernel *kernel, const Dot *dot, Layout *out_layout) {
  const int *sizes = kernel->shape.sizes;
  int rows = dot->left->operand.side_axis, columns = dot->right->operand.side_axis;
  int groups = kernel->shape.warps / WARPGROUP_WARPS;
  if (groups < 1 || sizes[rows] < ROWS * groups)
    return "wgmma needs groups of 4 warps, each with at least 64 rows of the tile";
  if (sizes[columns] > MOST_COLUMNS)
    return "wgmma takes at most 256 columns";
  if (sizes[dot->left->operand.depth_axis] * ptx_format_bytes(dot->left->operand.format) <
          DEPTH_BYTES ||
      shared_row_bytes(&dot->right->shared) < DEPTH_BYTES)
    return "wgmma needs tiles at least 32 bytes deep and wide";

  add_accumulator_fragment(out_layout, rows, columns);
  bases_add_span(&out_layout->registers, columns, 8, sizes[columns]);
  bases_add_span(&out_layout->threads, rows, 16, ROWS * groups);
  bases_add_span(&out_layout->registers, rows, ROWS * groups, sizes[rows]);
  return NULL;
}

static bool is_transposed(const Fetch *fetch) {
  return fetch->shared.inner_axis == fetch->operand.side_axis;
}

// Those past the end of the space stay as they are. A transposed operand is read in whole panels.
static int multiplied_columns(const Kernel *kernel, const Fetch *right) {
  int panel = shared_row_bytes(&right->shared) / shunt_type_bytes(right->shared.type);
  return fetch_span(kernel, right, right->operand.side_axis, is_transposed(right) ? panel : 16);
}

// The low word of a descriptor: the tile's address and, above it, the step from panel to panel.
static Value descriptor_start(Lowering *lowering, const Fetch *fetch, Value moved) {
  const Builder *builder = lowering->builder;
  Value address = LLVMBuildPtrToInt(builder->ir, lower_fetched(lowering, fetch),
                                    llvm_integer_type(builder, 32), "");
  address = llvm_and(builder, llvm_add(builder, address, moved), llvm_i32(builder, 0x3ffff));
  int leading_bytes = is_transposed(fetch) ? shared_panel_bytes(&fetch->shared) : 16;
  return llvm_or(builder, llvm_lshr(builder, address, 4),
                 llvm_i32(builder, leading_bytes >> 4 << 16));
}

// The high word has the step from eight rows to the next, and how rows are permuted.
static Value descriptor(Lowering *lowering, const Fetch *fetch, Value start, int side, int depth) {
  const Builder *builder = lowering->builder;
  const SharedLayout *shared = &fetch->shared;
  int moved = shared_offset(shared, fetch->operand.side_axis, side) +
              shared_offset(shared, fetch->operand.depth_axis, depth);
  int row_bytes = shared_row_bytes(shared);
  int64_t swizzle_mode = 8 - floor_log2(row_bytes);
  Value words[] = {llvm_add(builder, start, llvm_i32(builder, moved >> 4)),
                   llvm_i32(builder, swizzle_mode << 30 | 8 * row_bytes >> 4)};
  return llvm_bitcast(builder, llvm_pack(builder, words, 2), llvm_integer_type(builder, 64));
}

static const char *register_constraint(const Variable *accumulator) {
  return type_is_float(accumulator->name->type) ? "=f" : "=r";
}

// Without `adds` the instruction ignores what the accumulator held.
static const char *instruction_text(Arena *arena, const Dot *dot, int columns, bool adds) {
  Format format = dot->left->operand.format;
  bool is_float = type_is_float(dot->accumulator->name->type);
  bool in_registers = fetch_is_in_registers(dot->left);
  int count = columns / 2, next = 2 * count;
  Text text = {.arena = arena};
  text_print(&text, "wgmma.mma_async.sync.aligned.m64n%dk%d.%s.%s.%s ", columns,
             DEPTH_BYTES / ptx_format_bytes(format), is_float ? "f32" : "s32", ptx_format(format),
             ptx_format(dot->right->operand.format));
  for (int i = 0; i < count; i++)
    text_print(&text, "%c$%d", i ? ',' : '{', i);
  if (in_registers)
    text_print(&text, "}, {$%d,$%d,$%d,$%d}, $%d", next, next + 1, next + 2, next + 3, next + 4);
  else
    text_print(&text, "}, $%d, $%d", next, next + 1);
  text_print(&text, ", %d%s", adds, is_float ? ", 1, 1" : "");
  if (!wants_depth_inner(format) && !in_registers)
    text_print(&text, ", %d", is_transposed(dot->left));
  if (!wants_depth_inner(format))
    text_print(&text, ", %d", is_transposed(dot->right));
  text_print(&text, ";");
  return text_string(&text);
}

static const char *instruction_constraints(Arena *arena, const Dot *dot, int count) {
  Text text = {.arena = arena};
  for (int i = 0; i < count; i++)
    text_print(&text, "%s,", register_constraint(dot->accumulator));
  for (int i = 0; i < count; i++)
    text_print(&text, "%d,", i);
  text_print(&text, "%s,l,~{memory}", fetch_is_in_registers(dot->left) ? "r,r,r,r" : "l");
  return text_string(&text);
}

void wgmma_wait(Lowering *lowering, int pending) {
  nvvm(lowering, "wgmma.wait_group.sync.aligned", NULL,
       VALUES(llvm_i64(lowering->builder, pending)));
}

void wgmma_settle(Lowering *lowering, const Dot *dot) {
  const Builder *builder = lowering->builder;
  const Variable *accumulator = dot->accumulator;
  const char *constraints = arena_format(builder->arena, "%s,0", register_constraint(accumulator));
  int columns = multiplied_columns(lowering->kernel, dot->right);
  Value *sums = lower_read_tile(lowering, accumulator);
  for (int slot = 0; slot < layout_registers(accumulator->layout); slot++)
    if (bases_coordinate(&accumulator->layout->registers, slot, dot->right->operand.side_axis) <
        columns)
      sums[slot] =
          llvm_assembly(builder, "", constraints, LLVMTypeOf(sums[slot]), VALUES(sums[slot]));
  lower_write_tile(lowering, accumulator, sums);
}

// The left operand of every instruction, in order. It must all be made before the fence.
static const Value *pinned_fragments(Lowering *lowering, const Dot *dot, int step) {
  const Builder *builder = lowering->builder;
  Type word = llvm_integer_type(builder, 32);
  LIST(Value) all = {0};
  for (int depth = 0; depth < dot_depth(lowering->kernel, dot, step); depth += step) {
    Words words = load_fragments(lowering, dot, dot->left, depth);
    for (int i = 0; i < words.count; i++)
      PUSH(builder->arena, &all,
           lowering->backend->pin(lowering, llvm_bitcast(builder, words.items[i], word)));
  }
  return all.items;
}

// Where the warpgroup's own rows start.
static Value left_descriptor_start(Lowering *lowering, const Fetch *left) {
  const Builder *builder = lowering->builder;
  Value warp =
      llvm_and(builder, lowering->warp, llvm_i32(builder, lowering->kernel->shape.warps - 1));
  Value group = llvm_lshr(builder, warp, floor_log2(WARPGROUP_WARPS));
  Value group_bytes =
      llvm_i32(builder, shared_offset(&left->shared, left->operand.side_axis, ROWS));
  Value start = descriptor_start(lowering, left, llvm_mul(builder, group, group_bytes));
  // The descriptors of a held operand would be hoisted out of the loop, and use up the uniform
  // registers.
  return lowering->kernel->chained ? lowering->backend->pin(lowering, start) : start;
}

static void lower(Lowering *lowering, const Dot *dot) {
  const Builder *builder = lowering->builder;
  const Kernel *kernel = lowering->kernel;
  const KernelShape *shape = &kernel->shape;
  const DotOperand *left = &dot->left->operand;
  if (dot->is_joined)
    return;
  int own = multiplied_columns(kernel, dot->right) / 2, count = dot->joined ? 2 * own : own;
  int rows_at_once = ROWS * shape->warps / WARPGROUP_WARPS;
  int step = DEPTH_BYTES / ptx_format_bytes(left->format);
  const char *texts[] = {instruction_text(builder->arena, dot, 2 * count, false),
                         instruction_text(builder->arena, dot, 2 * count, true)};
  const char *constraints = instruction_constraints(builder->arena, dot, count);

  bool in_registers = fetch_is_in_registers(dot->left);
  const Value *fragments = in_registers ? pinned_fragments(lowering, dot, step) : NULL;
  Value left_start = in_registers ? NULL : left_descriptor_start(lowering, dot->left);
  Value right_start = descriptor_start(lowering, dot->right, llvm_i32(builder, 0));
  Value *all_sums[] = {lower_read_tile(lowering, dot->accumulator),
                       dot->joined ? lower_read_tile(lowering, dot->joined->accumulator) : NULL};
  Value *arguments = NEW_ARRAY(builder->arena, Value, count + FRAGMENT_WORDS + 1);
  Type result = llvm_tuple_type(builder, LLVMTypeOf(all_sums[0][0]), count);

  nvvm(lowering, "wgmma.fence.sync.aligned", NULL, NO_VALUES);
  for (int depth = 0; depth < dot_depth(kernel, dot, step); depth += step) {
    bool adds = depth || !dot->from_zero;
    int first = 0;
    for (int row = 0; row < shape->sizes[left->side_axis]; row += rows_at_once) {
      int next = 0;
      for (; next < count; next++) {
        Value sum = all_sums[next / own][first + next % own];
        arguments[next] = adds ? sum : LLVMGetUndef(LLVMTypeOf(sum));
      }
      for (int i = 0; fragments && i < FRAGMENT_WORDS; i++)
        arguments[next++] = *fragments++;
      if (!in_registers)
        arguments[next++] = descriptor(lowering, dot->left, left_start, row, depth);
      arguments[next++] = descriptor(lowering, dot->right, right_start, 0, depth);
      Value product =
          llvm_assembly(builder, texts[adds], constraints, result, (Values){arguments, next});
      for (int i = 0; i < count; i++)
        all_sums[i / own][first + i % own] = llvm_member(builder, product, i);
      first += shape->sizes[dot->right->operand.side_axis] / 2;
    }
  }
  nvvm(lowering, "wgmma.commit_group.sync.aligned", NULL, NO_VALUES);
  lower_write_tile(lowering, dot->accumulator, all_sums[0]);
  if (dot->joined)
    lower_write_tile(lowering, dot->joined->accumulator, all_sums[1]);
  if (!lowering->defers_dots) {
    wgmma_wait(lowering, 0);
    wgmma_settle(lowering, dot);
  }
}

const DotUnit wgmma_unit = {.features = FEATURE_WGMMA,
                            .takes = ptx_has_format,
                            .wants_depth_inner = wants_depth_inner,
                            .asynchronous = true,
                            .spreads_lanes = true,
                            .column_grain = 16,
                            .joined_columns = MOST_COLUMNS,
                            .accumulator_layout = accumulator_layout,
                            .left_layout = left_fragment_layout,
                            .lower = lower};
