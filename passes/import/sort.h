// stablehlo.sort and the top-k ops, which all become shunt.sort.
#pragma once

#include "passes/import/site.h"

// Checks that the op has a result like each operand, and that all have one shape.
shunt_status_t sort_check(const Site *site, int *out_dimension);

// Gives the site's results. The comparator has two arguments for each operand, and awaits its body.
IrBuilder sort_open(Site *site, const Tensor *operands, int dimension, Item **out_arguments);

// The custom call behind lax.approx_max_k and approx_min_k.
shunt_status_t import_approx_top_k(Site *site);

// Shortens each sort of the block whose results are only sliced, to the prefix that is read.
void shorten_sliced_sorts(MlirBlock block);
