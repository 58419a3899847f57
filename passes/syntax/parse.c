// MLIR gives an op either the `loc(...)` after it or its position, never both. So a text with
// locations is parsed twice, without and with them, and the two modules are walked side by side.
#include "passes/syntax/parse.h"

#include <stdlib.h>

#include "passes/ir/diagnostics.h"
#include "passes/ir/location.h"
#include "passes/ir/query.h"
#include "passes/syntax/calls.h"
#include "passes/syntax/file_kind.h"
#include "passes/syntax/respell.h"
#include "passes/syntax/source_map.h"
#include "shunt/limits.h"
#include "support/map.h"
#include "support/strings.h"

typedef struct Reader {
  Arena *arena;
  MlirContext context;
  Source source;
  const SourceMap *map; // Of the text that `module` came from; NULL for bytecode.
  OpList hidden_calls;

  // syntax_parse destroys these.
  MlirModule module, located;
  MlirSymbolTable functions;
} Reader;

static MlirLocation place_at(const Reader *reader, Position position) {
  return mlirLocationFileLineColGet(reader->context, string_ref(reader->source.name),
                                    (unsigned)position.line, (unsigned)position.column);
}

// MLIR's name for a text that is parsed from memory.
static bool is_in_parsed_text(MlirLocation location) {
  return !mlirLocationIsNull(location) && mlirLocationIsAFileLineColRange(location) &&
         string_is(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)), "-");
}

// Line 0 stands for the whole file.
static MlirLocation original_place(const Reader *reader, const SourceMap *map,
                                   MlirLocation parsed) {
  if (!map || !is_in_parsed_text(parsed))
    return place_at(reader, (Position){0});
  Position position = {mlirLocationFileLineColRangeGetStartLine(parsed),
                       mlirLocationFileLineColRangeGetStartColumn(parsed)};
  return place_at(reader, source_map_original(map, position));
}

// Parses the map's text or, without a map, the source as it is.
static shunt_status_t run_parser(const Reader *reader, const SourceMap *map,
                                 MlirModule *out_module) {
  MlirStringRef input = {reader->source.bytes, reader->source.size};
  char *text = NULL; // Not from the arena, which would keep a huge constant until the end.
  if (map) {
    text = calloc(map->length + 1, 1);
    if (!text)
      return status_out_of_memory();
    source_map_write_text(map, text);
    input = (MlirStringRef){text, map->length};
  }
  Diagnostics diagnostics;
  diagnostics_start(&diagnostics, reader->context);
  *out_module = mlirModuleCreateParse(reader->context, input);
  diagnostics_stop(&diagnostics);
  free(text);
  if (!mlirModuleIsNull(*out_module))
    return NULL;
  if (!map)
    return FAILURE(INVALID, "%s: cannot read this MLIR bytecode (%s): pass the program as text",
                   reader->source.name, diagnostics.message);
  diagnostics.location = original_place(reader, map, diagnostics.location);
  return diagnostics_failure(reader->arena, &diagnostics, SHUNT_INVALID);
}

// An op, the same op with the location that the source gave it, and the place of its parent.
typedef struct Twins {
  MlirOperation op, located;
  MlirLocation outer_place;
} Twins;

typedef LIST(Twins) TwinList;

// What a parser makes without reading it, such as the body of a named op, has its parent's place.
static MlirLocation place_of(const Reader *reader, MlirLocation parsed, MlirLocation outer_place) {
  return is_in_parsed_text(parsed) ? original_place(reader, reader->map, parsed) : outer_place;
}

static MlirLocation with_given(const Reader *reader, MlirLocation place, MlirLocation given) {
  if (is_in_parsed_text(given))
    given = mlirLocationUnknownGet(reader->context);
  return location_placed(reader->arena, place, given);
}

static void place_block(const Reader *reader, MlirBlock block, MlirBlock located,
                        MlirLocation outer_place, TwinList *pending) {
  for (int i = 0; i < block_argument_count(block); i++) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    MlirLocation place = place_of(reader, mlirValueGetLocation(argument), outer_place);
    MlirLocation given = mlirValueGetLocation(mlirBlockGetArgument(located, i));
    mlirBlockArgumentSetLocation(argument, with_given(reader, place, given));
  }
  MlirOperation twin = mlirBlockGetFirstOperation(located);
  FOR_EACH_OP (op, block) {
    PUSH(reader->arena, pending, (Twins){op, twin, outer_place});
    twin = op_after(twin);
  }
}

static shunt_status_t place_ops(Reader *reader) {
  MlirModule located = mlirModuleIsNull(reader->located) ? reader->module : reader->located;
  TwinList pending = {0};
  PUSH(reader->arena, &pending,
       (Twins){mlirModuleGetOperation(reader->module), mlirModuleGetOperation(located),
               place_at(reader, (Position){0})});
  for (int next = 0; next < pending.count; next++) {
    Twins twins = pending.items[next];
    MlirLocation place = place_of(reader, mlirOperationGetLocation(twins.op), twins.outer_place);
    MlirLocation given = mlirOperationGetLocation(twins.located);
    mlirOperationSetLocation(twins.op, with_given(reader, place, given));
    if (mlirOperationGetNumAttributes(twins.op) > SHUNT_MAX_ATTRIBUTES) // Copying is quadratic.
      return failure_at(reader->arena, place, SHUNT_INVALID, "this op has more than %d attributes",
                        SHUNT_MAX_ATTRIBUTES);
    if (op_is(twins.op, HIDDEN_CALL))
      PUSH(reader->arena, &reader->hidden_calls, twins.op);

    for (intptr_t i = 0; i < mlirOperationGetNumRegions(twins.op); i++) {
      MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(twins.op, i));
      MlirBlock twin = mlirRegionGetFirstBlock(mlirOperationGetRegion(twins.located, i));
      for (; block.ptr; block = mlirBlockGetNextInRegion(block)) {
        place_block(reader, block, twin, place, &pending);
        twin = mlirBlockGetNextInRegion(twin);
      }
    }
  }
  return NULL;
}

static shunt_status_t restore_calls(Reader *reader) {
  reader->functions = mlirSymbolTableCreate(mlirModuleGetOperation(reader->module));
  for (int i = 0; i < reader->hidden_calls.count; i++)
    TRY(call_restore(reader->arena, reader->hidden_calls.items[i], reader->functions));
  return NULL;
}

static shunt_status_t failure_in_source(const Reader *reader, const char *where,
                                        const char *message) {
  MlirLocation place = place_at(reader, source_map_position(reader->map, where));
  return failure_at(reader->arena, place, SHUNT_INVALID, "%s", message);
}

static const void *interned(const Reader *reader, Span name) {
  return mlirIdentifierGet(reader->context, (MlirStringRef){name.start, span_length(name)}).ptr;
}

// MLIR accepts a resource without data, and has no way to ask whether one has any.
static shunt_status_t check_resources(const Reader *reader, const Respelled *respelled) {
  Map defined = {.arena = reader->arena};
  for (int i = 0; i < respelled->resource_keys.count; i++)
    map_put(&defined, interned(reader, respelled->resource_keys.items[i]), 0, respelled);
  for (int i = 0; i < respelled->resource_uses.count; i++) {
    Span name = respelled->resource_uses.items[i];
    if (!map_get(&defined, interned(reader, name), 0))
      return failure_in_source(
          reader, name.start,
          arena_format(reader->arena,
                       "the file has no data for the resource '%.*s': it was cut off, or %s",
                       SPAN_TEXT(name), file_kind_elided_advice));
  }
  return NULL;
}

static SourceMap *map_for(const Reader *reader, Span text, const Respelled *respelled,
                          unsigned roles) {
  SourceMap *map = NEW(reader->arena, SourceMap);
  *map = source_map_create(text, reader->source.first_line, &respelled->text, roles);
  return map;
}

static shunt_status_t parse_text(Reader *reader, Span text) {
  Respelled respelled = respell(reader->arena, text);
  reader->map = map_for(reader, text, &respelled, respelled.error ? 0 : ROLE_CODE | ROLE_RESOURCES);
  if (respelled.error)
    return failure_in_source(reader, respelled.error_at, respelled.error);
  TRY(run_parser(reader, reader->map, &reader->module));
  TRY(check_resources(reader, &respelled));
  if (!respelled.has_locations)
    return NULL;
  return run_parser(reader, map_for(reader, text, &respelled, ROLE_CODE | ROLE_LOCATION),
                    &reader->located);
}

static shunt_status_t read_module(Arena *arena, void *context) {
  Reader *reader = context;
  const char *bytes = reader->source.size ? reader->source.bytes : "";
  Span file = {bytes, bytes + reader->source.size};
  file.start += byte_order_mark_size(bytes, reader->source.size);
  const char *refusal = file_refusal(arena, file);
  if (refusal)
    return FAILURE(INVALID, "%s: %s", reader->source.name, refusal);
  if (file_is_bytecode(file) && !reader->source.is_trusted)
    return FAILURE(INVALID,
                   "%s: this is MLIR bytecode, whose reader can crash on a damaged file: pass the "
                   "text that mlir-opt prints for it, or --bytecode=trusted",
                   reader->source.name);
  TRY(file_is_bytecode(file) ? run_parser(reader, NULL, &reader->module)
                             : parse_text(reader, file));
  TRY(place_ops(reader));
  return restore_calls(reader);
}

shunt_status_t syntax_parse(Arena *arena, MlirContext context, Source source,
                            MlirModule *out_module) {
  if (source.first_line < 1)
    source.first_line = 1;
  Reader reader = {.arena = arena, .context = context, .source = source};
  shunt_status_t status = arena_guard(arena, read_module, &reader);
  if (!mlirSymbolTableIsNull(reader.functions))
    mlirSymbolTableDestroy(reader.functions);
  if (!mlirModuleIsNull(reader.located))
    mlirModuleDestroy(reader.located);
  if (status && !mlirModuleIsNull(reader.module))
    mlirModuleDestroy(reader.module);
  *out_module = status ? (MlirModule){NULL} : reader.module;
  return status;
}
