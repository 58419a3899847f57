#include "target/target.h"

#include "support/numbers.h"
#include "targets.h"
#include "testing.h"

TEST(case_and_separators_do_not_count) {
  assert_string_equal(target_named("SM_90").name, "sm_90");
  assert_string_equal(target_named("sm90").name, "sm_90");
  assert_string_equal(target_named("sm_90a").name, "sm_90");
  assert_string_equal(target_named("RTX 5090").name, "sm_120");
}

TEST(real_names_that_the_table_lacks_are_taken) {
  assert_string_equal(target_named("sm_110").name, "sm_103");
  assert_string_equal(target_named("sm_110a").unlisted, "sm_110");
  assert_string_equal(target_named("sm_87").name, "sm_86");
  assert_string_equal(target_named("sm_120f").name, "sm_120");
  assert_string_equal(target_named("gfx942:sramecc+:xnack-").processor, "gfx942");
  assert_string_equal(target_named("gfx90a:xnack+").processor, "gfx90a");
  Target target;
  assert_fails_with(target_find("sm_91", &target), "did you mean");
  assert_fails_with(target_find("gfx942:xnak+", &target), "unknown target");
}

TEST(a_product_has_its_own_counts) {
  assert_string_equal(target_named("a30").name, target_named("a100").name);
  assert_true(target_named("a30").compute_units < target_named("a100").compute_units);
}

TEST(a_product_is_found_as_drivers_and_clouds_write_it) {
  static const char *const names[][2] = {
      {"a100-80gb", "a100"},
      {"NVIDIA A100-SXM4-80GB", "a100"},
      {"NVIDIA A100 80GB PCIe", "a100"},
      {"NVIDIA A100-SXM4-40GB", "a100-40gb"},
      {"NVIDIA A100-PCIE-40GB", "a100-40gb"},
      {"h100-sxm", "h100"},
      {"NVIDIA H100 80GB HBM3", "h100"},
      {"nvidia-h100-mega-80gb", "h100"},
      {"H100 PCIe", "h100-pcie"},
      {"H100-80GB-PCIe", "h100-pcie"},
      {"NVIDIA H100 NVL", "h100-nvl"},
      {"NVIDIA GH200 480GB", "gh200"},
      {"Tesla V100-SXM2-16GB", "v100"},
      {"nvidia-tesla-t4", "t4"},
      {"NVIDIA A10G", "a10g"},
      {"NVIDIA GeForce RTX 4090", "rtx4090"},
      {"AMD Instinct MI300X OAM", "mi300x"},
      {"Radeon RX 7900 XTX", "rx7900xtx"},
  };
  for (int i = 0; i < COUNT_OF(names); i++) {
    Target target = target_named(names[i][0]);
    assert_string_equal(target.product, names[i][1]);
    assert_true(target_is_product_name(&target, names[i][0]));
  }
}

TEST(a_variant_with_other_counts_is_only_suggested) {
  static const char *const names[][2] = {
      {"NVIDIA GeForce RTX 3090 Ti", "mean 'rtx3090'"},
      {"NVIDIA GeForce RTX 4090 Laptop GPU", "mean 'rtx4090'"},
      {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "mean 'a100-40gb'"},
      {"h100-sxm-pcie", "mean 'h100"},
      {"NVIDIA H100 40GB", "mean 'h100'"},
      {"NVIDIA L40S-24Q", "mean 'l40s'"},
      {"AMD Instinct MI250", "mean 'mi250x'"},
      {"A6000", "mean 'rtxa6000'"},
      {"4090", "mean 'rtx4090'"},
      {"NVIDIA", "'NVIDIA'; the targets are"},
  };
  for (int i = 0; i < COUNT_OF(names); i++)
    assert_fails_with(target_find(names[i][0], &(Target){0}), names[i][1]);
}

TEST(a_later_generation_may_lack_a_feature) {
  Target hopper = target_named("sm_90"), later = target_named("sm_120");
  assert_true(target_has(&hopper, FEATURE_TMA | FEATURE_WGMMA));
  assert_false(target_has(&later, FEATURE_TMA | FEATURE_WGMMA));
}

TEST(an_unknown_name_gets_a_suggestion_and_the_list) {
  Target target;
  assert_fails_with(target_find("mi300", &target), "did you mean 'mi300x'");
  assert_fails_with(target_find("", &target), "gfx1201");
}

TEST(every_generation_is_found_by_its_name_and_is_whole) {
  Target target;
  int count = 0;
  for (; target_at(count, &target); count++) {
    assert_string_equal(target_named(target.name).product, target.product);
    assert_true(target.block_shared_bytes > 0);
    assert_true(target.block_shared_bytes <= target.unit_shared_bytes);
    assert_true(target.memory_rate > 0 && target.matrix_rate > 0 && target.f64_rate > 0);
  }
  assert_true(count >= 14);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(case_and_separators_do_not_count),
      cmocka_unit_test(real_names_that_the_table_lacks_are_taken),
      cmocka_unit_test(a_product_has_its_own_counts),
      cmocka_unit_test(a_product_is_found_as_drivers_and_clouds_write_it),
      cmocka_unit_test(a_variant_with_other_counts_is_only_suggested),
      cmocka_unit_test(a_later_generation_may_lack_a_feature),
      cmocka_unit_test(an_unknown_name_gets_a_suggestion_and_the_list),
      cmocka_unit_test(every_generation_is_found_by_its_name_and_is_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
