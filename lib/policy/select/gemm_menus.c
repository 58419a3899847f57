#include "policy/select/gemm_menus.h"

// clang-format off
// For a raw operand. Its warps stop at every step, so steps are long and several warpgroups share a
// compute unit.
static const Menu raw_wgmma_menu = {64, 16, 8, 4096, .shapes = {
    {128, 256, 128, .warps = 8},
    {128, 128, 256, .warps = 8},
    {128,  32, 512, 8, .most_stages = 3},
    { 64,  64, 256, 4, .blocks = 2},
    { 64,  32, 512, 4, .blocks = 2}}, .free_columns = true};

// Teams store while they fetch, and measure faster with a stage fewer than would fit.
static const Menu wgmma_menu = {64, 16, 8, 4096, .shapes = {
    {128, 256, 128, 8, .cluster = 2},
    {128, 256, 128, .warps = 8},
    {256, 128, 128, .warps = 8},
    {128, 208, 128, 4, .teams = 2, .most_stages = 5},
    {128, 192, 128, 4, .teams = 2, .most_stages = 5},
    {128, 128, 128, 4, .teams = 2, .most_stages = 5},
    {128, 128, 128, .warps = 8},
    {128,  64, 128, .warps = 8},
    { 64, 128, 128, .warps = 4},
    { 64, 128, 256, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 64,  64, 256, .warps = 4},
    { 64,  32, 256, .warps = 4}}, .free_columns = true, .raw = &raw_wgmma_menu};

// Each warp has whole rows.
static const Menu raw_mma_sync_menu = {64, 16, 4, 0, .shapes = {
    {128, 128, 128, .warps = 8},
    { 64,  64, 256, 4, .blocks = 2}}};

static const Menu mma_sync_menu = {32, 16, 4, 0, .shapes = {
    {128, 256,  64, .warps = 8},
    {128, 128,  64, .warps = 4},
    {128,  64, 128, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 64,  32, 128, .warps = 4}}, .raw = &raw_mma_sync_menu};

// Beside tcgen05, fp8 fragments take so many registers that a 64x64 part for each warp spills.
static const Menu small_mma_sync_menu = {32, 16, 4, 0, .shapes = {
    {128, 128,  64, .warps = 8},
    {128,  64, 128, .warps = 4},
    { 64,  32, 128, .warps = 4}}};

// The loads of AMD's next stage wait in registers, so two stages in shared memory are enough.
static const Menu mfma_menu = {32, 32, 2, 0, .shapes = {
    {256, 256,  64, .warps = 8},
    {256, 128,  64, .warps = 4},
    {128, 128, 128, .warps = 4},
    {128,  64, 128, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 32,  32, 256, .warps = 4}}};

static const Menu wmma_menu = {32, 32, 2, 0, .shapes = {
    {128, 128,  64, .warps = 8},
    {128,  64,  64, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 32,  32, 128, .warps = 4}}};

static const Menu fma_menu = {16, 16, 3, 0, .shapes = {
    {128, 128,  64, .warps = 8},
    { 64,  64,  64, .warps = 4},
    { 32,  32, 128, .warps = 4}}};

// RDNA's 64-bit arithmetic is too slow to gain from a larger tile, which would spill.
static const Menu slow_fma_menu = {16, 16, 2, 0, .shapes = {
    { 32,  32,  64, .warps = 4}}};
// clang-format on

const Menu *gemm_menu(const Target *target, const DotOperand *operand) {
  bool is_rdna = target->features & (FEATURE_WMMA | FEATURE_WMMA_PACKED);
  if (operand->format == FORMAT_EXACT)
    return is_rdna && type_bits(operand->element->type) == 64 ? &slow_fma_menu : &fma_menu;
  if (is_rdna)
    return &wmma_menu;
  if (target_has(target, FEATURE_MFMA))
    return &mfma_menu;
  if (target_has(target, FEATURE_TCGEN05) &&
      (operand->format == FORMAT_E4M3 || operand->format == FORMAT_E5M2))
    return &small_mma_sync_menu;
  return target_has(target, FEATURE_WGMMA) ? &wgmma_menu : &mma_sync_menu;
}
