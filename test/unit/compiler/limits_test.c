// Programs at and past each limit, compiled from a thread with a small stack.
#include <pthread.h>
#include <sys/mman.h>

#include "guarded.h"
#include "shunt/limits.h"
#include "shunt/shunt.h"
#include "support/text.h"

enum { SMALL_STACK_BYTES = 128 << 10 };

#define TYPE "tensor<4xf32>"
#define OPEN(name) "func.func " name "(%%x: " TYPE ") -> " TYPE
#define CALL(from, to) "%%" to " = func.call @f%d(%%" from ") : (" TYPE ") -> " TYPE "\n"
#define CLOSE(value) "return %%" value " : " TYPE "\n}\n"

static Arena arena;

static void *compile(void *text) {
  shunt_device_t device;
  shunt_executable_t executable = NULL;
  shunt_status_t status = shunt_device_create_emulator(0, &device);
  if (!status)
    status = shunt_compile(device, "in", text, strlen(text), NULL, &executable);
  shunt_executable_destroy(executable);
  shunt_device_destroy(device);
  return status;
}

static shunt_status_t compiled(const char *text) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, &attributes, compile, (void *)text), 0);
  pthread_attr_destroy(&attributes);
  void *status;
  pthread_join(thread, &status);
  return status;
}

static const char *repeated(const char *piece, int count) {
  Text text = {.arena = &arena};
  for (int i = 0; i < count; i++)
    text_append(&text, piece, strlen(piece));
  return text_string(&text);
}

static const char *nested(const char *opener, const char *closer, int depth) {
  return arena_format(&arena, "%s%s", repeated(opener, depth), repeated(closer, depth));
}

static const char *with_body(const char *body) {
  return arena_format(&arena, OPEN("@main") "{\n%s\n" CLOSE("x"), body);
}

static const char *with_attribute(const char *aliases, const char *value) {
  return arena_format(&arena, "%s" OPEN("@main") "attributes {shunt.note = %s} {" CLOSE("x"),
                      aliases, value);
}

// #a0 is `first`, and each later alias is `step` with the one before it for each "@".
static const char *aliases(const char *first, const char *step, int count) {
  Text text = {.arena = &arena};
  text_print(&text, "#a0 = %s\n", first);
  for (int i = 1; i <= count; i++) {
    text_print(&text, "#a%d = ", i);
    for (const char *byte = step; *byte; byte++)
      if (*byte == '@')
        text_print(&text, "#a%d", i - 1);
      else
        text_append(&text, byte, 1);
    text_print(&text, "\n");
  }
  return text_string(&text);
}

// Each function calls the one before it, once or twice. The first has `body`.
static const char *calls(int depth, bool twice, const char *body) {
  Text text = {.arena = &arena};
  text_print(&text, OPEN("private @f0") "{\n%s\n" CLOSE("x"), body);
  for (int i = 0; i < depth; i++) {
    text_print(&text, OPEN("%s @f%d") "{\n" CALL("x", "y"), i + 1 < depth ? "private" : "", i + 1,
               i);
    if (twice)
      text_print(&text, CALL("y", "z"), i);
    text_print(&text, CLOSE("%s"), twice ? "z" : "y");
  }
  return text_string(&text);
}

TEST(nesting_up_to_the_limit_fits_any_thread) {
  enum { DEPTH = SHUNT_MAX_NESTING - 2 };
  assert_ok(compiled(with_attribute("", nested("[", "]", DEPTH))));
  assert_ok(compiled(with_attribute("", nested("tuple<", ">", DEPTH))));
  assert_ok(compiled(with_attribute(aliases("1", "[@]", 990), "#a990")));
  assert_ok(compiled(calls(SHUNT_MAX_DEPTH - 1, false, "%y = stablehlo.tanh %x : " TYPE)));
  const char *loops = nested("stablehlo.while() cond {stablehlo.return} do {", "}", DEPTH);
  assert_fails_with(compiled(with_body(loops)), "regions more than 200 deep");
}

TEST(nesting_without_brackets_has_the_same_limit) {
  static const char message[] = "nest more than 1000 deep";
  assert_fails_with(compiled(with_attribute(aliases("1", "[@]", 2000), "#a2000")), message);
  assert_fails_with(compiled(aliases("loc(unknown)", "loc(\"f\"(@))", 2000)), message);
  const char *const steps[] = {"- ", "d0 mod 3 + "};
  for (int i = 0; i < 2; i++) {
    const char *map = arena_format(&arena, "affine_map<(d0) -> (%sd0)>", repeated(steps[i], 2000));
    assert_fails_with(compiled(with_attribute("", map)), message);
  }
}

TEST(only_a_location_may_double_at_each_alias) {
  static const char message[] = "bytes from other aliases";
  assert_fails_with(compiled(with_attribute(aliases("1", "[@, @]", 60), "#a60")), message);
  const char *locations = aliases("loc(unknown)", "loc(callsite(@ at @))", 60);
  assert_fails_with(compiled(with_attribute(locations, "loc(#a60)")), message);
  const char *placed = with_body("%y = stablehlo.abs %x : " TYPE " loc(#a60)");
  assert_ok(compiled(arena_format(&arena, "%s%s", locations, placed)));
}

TEST(what_would_cost_the_parser_dearly_is_refused) {
  assert_fails_with(compiled(with_attribute("", repeated("1", 5000))), "longer than 4096 bytes");
  assert_fails_with(compiled(with_attribute("", "dense<1> : tensor<4xi16777215>")), "4096 bits");
  assert_fails_with(compiled(with_body("%y = stablehlo.abs %z#2000000000 : " TYPE)),
                    "in:2:20: no op before this has so many results");
  Text names = {.arena = &arena};
  for (int i = 0; i <= SHUNT_MAX_ATTRIBUTES; i++)
    text_print(&names, "%sshunt.a%d", i ? ", " : "1, ", i);
  assert_fails_with(compiled(with_attribute("", text_string(&names))), "more than 256 attributes");
  assert_fails_with(compiled(repeated("%a=", SHUNT_MAX_OPS + 1)), "more than 500000 ops");
}

TEST(calls_are_measured_before_they_are_inlined) {
  assert_fails_with(compiled(calls(60, true, "")), "more than 500000 ops, with calls inlined");
  assert_fails_with(compiled(calls(SHUNT_MAX_DEPTH, false, "")), "more than 200 deep");
  const char *wide = arena_format(&arena, "\"a.b\"(%s%%x) : (%s" TYPE ") -> ()",
                                  repeated("%x, ", 1000), repeated(TYPE ", ", 1000));
  assert_fails_with(compiled(calls(14, true, wide)), "more than 8000000 operands and results");
  assert_fails_with(compiled(calls(3, false, arena_format(&arena, CALL("x", "y"), 2))),
                    "in:2:6: func.call: @f2 calls itself");
}

TEST(a_source_past_the_limit_is_not_read) {
  size_t size = ((size_t)SHUNT_MAX_SOURCE_GIB << 30) + 1;
  void *unreadable = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  shunt_module_t module;
  assert_fails_with(shunt_module_parse("in", unreadable, size, NULL, &module),
                    "in: it is larger than 8 GiB");
  munmap(unreadable, size);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nesting_up_to_the_limit_fits_any_thread),
      cmocka_unit_test(nesting_without_brackets_has_the_same_limit),
      cmocka_unit_test(only_a_location_may_double_at_each_alias),
      cmocka_unit_test(what_would_cost_the_parser_dearly_is_refused),
      cmocka_unit_test(calls_are_measured_before_they_are_inlined),
      cmocka_unit_test(a_source_past_the_limit_is_not_read),
  };
  return RUN_GUARDED(&arena, tests);
}
