#include <stdio.h>

#include "compiler/excerpt.h"
#include "testing.h"

static void assert_quoted(const char *text, const char *message, const char *expected) {
  Source source = {"a.mlir", text, strlen(text), .first_line = 1};
  shunt_status_t status = excerpt_attach(FAILURE(UNSUPPORTED, "%s", message), &source);
  assert_int_equal(shunt_status_code(status), SHUNT_UNSUPPORTED);
  assert_memory_equal(shunt_status_message(status), message, strlen(message));
  assert_string_equal(shunt_status_message(status) + strlen(message), expected);
  shunt_status_destroy(status);
}

TEST(the_caret_stands_under_the_column) {
  assert_quoted("one\ntwo three\nfour", "a.mlir:2:5: bad", "\n  two three\n      ^");
}

TEST(a_byte_order_mark_and_a_carriage_return_are_not_shown) {
  assert_quoted("\xef\xbb\xbfone\r\n", "a.mlir:1:2: bad", "\n  one\n   ^");
}

TEST(tabs_and_wide_characters_do_not_move_the_caret) {
  assert_quoted("\t\xc3\xa9 x", "a.mlir:1:5: bad", "\n   \xc3\xa9 x\n     ^");
}

TEST(a_column_past_the_end_points_just_after_the_line) {
  assert_quoted("one", "a.mlir:1:40: bad", "\n  one\n     ^");
}

TEST(places_outside_the_source_are_left_alone) {
  assert_quoted("one", "b.mlir:1:1: bad", "");
  assert_quoted("one", "a.mlir:2:1: bad", "");
  assert_quoted("one", "a.mlir: bad", "");
  assert_quoted("ML\xefR", "a.mlir:1:1: bad", "");
}

TEST(a_long_line_is_clipped_around_the_caret) {
  char text[1024], expected[256];
  snprintf(text, sizeof text, "%0500dX%0500d", 0, 0);
  snprintf(expected, sizeof expected, "\n  ...%048dX%039d...\n  %51s^", 0, 0, "");
  assert_quoted(text, "a.mlir:1:501: bad", expected);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_caret_stands_under_the_column),
      cmocka_unit_test(a_byte_order_mark_and_a_carriage_return_are_not_shown),
      cmocka_unit_test(tabs_and_wide_characters_do_not_move_the_caret),
      cmocka_unit_test(a_column_past_the_end_points_just_after_the_line),
      cmocka_unit_test(places_outside_the_source_are_left_alone),
      cmocka_unit_test(a_long_line_is_clipped_around_the_caret),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
