// The walk over the source that builds the new function, op by op. It leaves the source as it is.
#pragma once

#include "passes/import/site.h"
#include "support/map.h"

// An unsupported op. The walk goes on past it, and it is reported unless it proves to be dead.
typedef struct Finding {
  const char *message;
  bool is_live;
} Finding;

typedef struct Importer {
  Arena *arena;
  Map rules;     // By the op's name.
  Map functions; // By the attribute that names them.
  Map values;    // From the source's to ours. No function is entered twice at once.
  Map findings_by_op;
  LIST(Finding *) findings;
  MlirOperation entry;
  int op_count; // Loops that are unrolled may take it past what expansion_check counted.
} Importer;

void importer_start(Importer *importer, Arena *arena, MlirModule module);

// Takes over the status. `op` is reported once, however often it is inlined.
Finding *importer_note(Importer *importer, MlirOperation op, shunt_status_t unsupported);
// To be told of each op that is still there once dead code has gone.
void importer_keep(Importer *importer, MlirOperation op);

// The body of the function that op_callee names. `attribute` is for the message.
shunt_status_t find_callee_body(const Site *site, const char *attribute, MlirRegion *out_body);

// Imports a region of one block at `site->at`. Gives its terminator, and our values of its
// operands.
shunt_status_t walk_region(const Site *site, MlirRegion region, const MlirValue *arguments,
                           MlirOperation *out_terminator, MlirValue **out_values);

// Checks that the region takes and gives just these types, and fills in the results' values.
shunt_status_t inline_region(const Site *site, MlirRegion region, int argument_count,
                             const Tensor *arguments, int result_count, Tensor *results);

// The same for region `index` of the op, on scalars: a combiner, a comparator, a linalg body.
// It is appended to `body`, and may use constants and tensors from around the op.
shunt_status_t inline_scalar_region(const Site *site, int index, const IrBuilder *body,
                                    int argument_count, const Item *arguments, int result_count,
                                    Item *results);
// The same for any region.
shunt_status_t inline_scalars(const Site *site, MlirRegion region, const IrBuilder *body,
                              int argument_count, const Item *arguments, int result_count,
                              Item *results);
