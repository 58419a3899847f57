#include "policy/cost/work.h"

#include <math.h>

#include "kernels/map/slabs.h"

// A sort's records and a scan's carries differ at every point, though they name no axis.
static bool is_at_each_point(const Problem *problem, Expr load) {
  if (problem->kind != PROBLEM_SORT && problem->kind != PROBLEM_SCAN)
    return false;
  ExprList nodes = expr_nodes(&load, 1);
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_PARAMETER)
      return true;
  return false;
}

static void add_reads(const Schedule *schedule, const Problem *problem, ExprList nodes,
                      Work *work) {
  for (int i = 0; i < nodes.count; i++) {
    Expr node = nodes.items[i];
    work->nodes += node->type != SHUNT_I64 && node->operand_count;
    if (node->op != EXPR_LOAD)
      continue;
    bool everywhere = is_at_each_point(problem, node);
    double points = 1;
    for (int axis = 0; axis < problem->rank; axis++)
      points *= everywhere || expr_varies_along(node, axis) ? (double)problem->extents[axis] : 1;
    work->bytes += fmin(points, (double)schedule->buffers.items[node->number].elements) *
                   shunt_type_bytes(node->type);
    work->loads++;
  }
}

Work work_of(const Schedule *schedule, const Problem *problem, const Expr *values, int count) {
  Work work = {0};
  add_reads(schedule, problem, expr_nodes(values, count), &work);
  return work;
}

// A map's outputs share what they can, and each point computes only its own slab's formula.
static void add_map_reads(const Schedule *schedule, const Problem *map, Work *work) {
  Slabs slabs = slabs_of(map);
  for (const Problem *slab = slabs.items; slab < slabs.items + slabs.count; slab++) {
    Work own = {0};
    add_reads(schedule, slab, map_nodes(slab), &own);
    double share =
        (double)problem_points(slab, slab->rank) / (double)problem_points(map, map->rank);
    work->bytes += own.bytes;
    work->nodes += own.nodes * share;
    work->loads += own.loads * share;
  }
}

Work work_of_outputs(const Schedule *schedule, const Problem *problem) {
  Work work = {0};
  Expr *values = NEW_ARRAY(expr_arena(problem->pool), Expr, problem->output_count);
  for (int i = 0; i < problem->output_count; i++) {
    Buffer buffer = schedule->buffers.items[problem->outputs[i].buffer];
    double elements = (double)buffer.elements;
    if (problem->kind == PROBLEM_MAP) // It may write only a part.
      elements = fmin(elements, (double)problem_points(problem, problem->rank));
    work.written += elements * shunt_type_bytes(buffer.type);
    values[i] = problem->outputs[i].value;
  }
  work.bytes = work.written;
  if (problem->kind == PROBLEM_MAP)
    add_map_reads(schedule, problem, &work);
  else
    add_reads(schedule, problem, expr_nodes(values, problem->output_count), &work);
  return work;
}

double work_memory_us(const Target *target, double bytes, double written) {
  return (bytes - fmin(written, L2_KEPT_SHARE * (double)target->l2_bytes)) / target->memory_rate;
}

double work_arithmetic_us(const Target *target, double nodes) {
  return nodes * NODE_OPERATIONS / target->f32_rate;
}

// It follows the clock and the number of units, as the arithmetic rate does.
double work_l2_rate(const Target *target) {
  return fmax(L2_SHARE * target->f32_rate, 2 * target->memory_rate);
}

double work_overlapped_us(double first, double second) {
  return hypot(fmax(first, second), fmin(first, second) / 3);
}
