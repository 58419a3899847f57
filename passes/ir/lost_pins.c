#include "passes/ir/lost_pins.h"

#include "passes/ir/build.h"
#include "passes/ir/location.h"
#include "passes/ir/pins.h"
#include "support/map.h"

static const char mark_name[] = "shunt.watched";

typedef struct Watch {
  IrBuilder builder;
  WatchedPins pins;
  bool *is_kept;
} Watch;

static IrBuilder builder_in(Arena *arena, MlirModule module) {
  return build_at_end(arena, mlirModuleGetBody(module),
                      mlirOperationGetLocation(mlirModuleGetOperation(module)));
}

// A pinned function is a dispatch already, and a pinned module is an error.
static bool holds_pin(MlirOperation op) {
  return op_is_pinned(op) && !op_is(op, "func.func") && !op_is(op, "builtin.module");
}

// The arena is used only after the walk, which has frames of C++.
static MlirWalkResult count_pin(MlirOperation op, void *count) {
  *(int *)count += holds_pin(op);
  return MlirWalkResultAdvance;
}

static MlirWalkResult mark_pin(MlirOperation op, void *context) {
  Watch *watch = context;
  if (holds_pin(op)) {
    build_set_attribute(op, mark_name, build_i64_attribute(&watch->builder, watch->pins.count));
    watch->pins.items[watch->pins.count++] = mlirOperationGetLocation(op);
  }
  return MlirWalkResultAdvance;
}

WatchedPins lost_pins_watch(Arena *arena, MlirModule module) {
  int count = 0;
  mlirOperationWalk(mlirModuleGetOperation(module), count_pin, &count, MlirWalkPreOrder);
  Watch watch = {builder_in(arena, module),
                 .pins = {NEW_ARRAY(arena, MlirLocation, count), 0, count}};
  if (count)
    mlirOperationWalk(mlirModuleGetOperation(module), mark_pin, &watch, MlirWalkPreOrder);
  return watch.pins;
}

// Fusion moves a pin from an op to its dispatch. An op that became a constant gets none.
static MlirWalkResult take_mark(MlirOperation op, void *context) {
  const Watch *watch = context;
  int64_t index;
  if (attribute_integer(op_attribute(op, mark_name), &index) && index >= 0 &&
      index < watch->pins.count && !op_is(op, "arith.constant"))
    watch->is_kept[index] |= op_is_pinned(op) || op_is_pinned(mlirOperationGetParentOperation(op));
  mlirOperationRemoveAttributeByName(op, string_ref(mark_name));
  return MlirWalkResultAdvance;
}

void lost_pins_record(Arena *arena, MlirModule module, const WatchedPins *watched) {
  if (!watched->count)
    return;
  MlirOperation top = mlirModuleGetOperation(module);
  Watch watch = {builder_in(arena, module), *watched, NEW_ARRAY(arena, bool, watched->count)};
  mlirOperationWalk(top, take_mark, &watch, MlirWalkPreOrder);

  LIST(MlirAttribute) places = {0};
  Map listed = {.arena = arena};
  MlirAttribute earlier = op_attribute(top, LOST_PINS);
  bool has_earlier = earlier.ptr && mlirAttributeIsAArray(earlier);
  for (int i = 0; has_earlier && i < mlirArrayAttrGetNumElements(earlier); i++) {
    PUSH(arena, &places, mlirArrayAttrGetElement(earlier, i));
    map_put(&listed, places.items[i].ptr, 0, watched);
  }
  for (int i = 0; i < watched->count; i++) {
    if (watch.is_kept[i])
      continue;
    MlirAttribute place =
        build_string_attribute(&watch.builder, location_text(arena, watched->items[i]));
    if (!map_get(&listed, place.ptr, 0))
      PUSH(arena, &places, place);
    map_put(&listed, place.ptr, 0, watched);
  }
  if (places.count)
    build_set_attribute(top, LOST_PINS,
                        mlirArrayAttrGet(watch.builder.context, places.count, places.items));
}
