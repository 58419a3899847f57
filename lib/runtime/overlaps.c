#include "runtime/overlaps.h"

#include <stdlib.h>

#include "support/numbers.h"

// How many outputs are sorted at a time. It bounds what the check keeps on the stack.
enum { BATCH = 2048 };

// A batch of outputs. `order` lists those that have bytes, by address.
typedef struct Sorted {
  void *const *addresses;
  const int64_t *bytes;
  const int *donors;
  const uint16_t *order;
  int count;
} Sorted;

shunt_status_t extents_create(const Program *program, Extents *out_extents) {
  *out_extents = (Extents){calloc(program->input_count + 1, sizeof(int64_t)),
                           calloc(program->output_count + 1, sizeof(int64_t)),
                           calloc(program->output_count + 1, sizeof(int))};
  if (!out_extents->input_bytes || !out_extents->output_bytes || !out_extents->donors)
    return status_out_of_memory();
  for (int i = 0; i < program->input_count; i++)
    out_extents->input_bytes[i] = shunt_tensor_bytes(&program->inputs[i]);
  for (int i = 0; i < program->output_count; i++) {
    out_extents->output_bytes[i] = shunt_tensor_bytes(&program->outputs[i]);
    out_extents->donors[i] = -1;
  }
  for (int i = program->donation_count - 1; i >= 0; i--)
    out_extents->donors[program->donations[i].output] = program->donations[i].input;
  return NULL;
}

void extents_destroy(Extents *extents) {
  free(extents->input_bytes);
  free(extents->output_bytes);
  free(extents->donors);
}

static bool overlap(const void *left, int64_t left_bytes, const void *right, int64_t right_bytes) {
  return (uintptr_t)left < (uintptr_t)right + right_bytes &&
         (uintptr_t)right < (uintptr_t)left + left_bytes && left_bytes && right_bytes;
}

// A merge sort, since qsort may allocate. The result is in one of the two lists.
static const uint16_t *sort_by_address(void *const *addresses, int count, uint16_t *from,
                                       uint16_t *to) {
  for (int width = 1; width < count; width *= 2) {
    for (int start = 0; start < count; start += 2 * width) {
      int middle = (int)min64(start + width, count), end = (int)min64(middle + width, count);
      for (int i = start, left = start, right = middle; i < end; i++) {
        bool takes_left = right == end || (left < middle && (uintptr_t)addresses[from[left]] <
                                                                (uintptr_t)addresses[from[right]]);
        to[i] = from[takes_left ? left : right];
        left += takes_left;
        right += !takes_left;
      }
    }
    uint16_t *merged = to;
    to = from;
    from = merged;
  }
  return from;
}

// The outputs are apart, so only the last that starts before the buffer's end can decide. `input`
// is the buffer's index, or -1 if it is no input.
static bool clashes(const Sorted *sorted, const void *address, int64_t bytes, int input) {
  const uint16_t *last = sorted->order;
  for (int left = sorted->count; left > 1; left -= left / 2)
    last +=
        (uintptr_t)sorted->addresses[last[left / 2]] < (uintptr_t)address + bytes ? left / 2 : 0;
  return overlap(address, bytes, sorted->addresses[*last], sorted->bytes[*last]) &&
         (input < 0 || sorted->donors[*last] != input || address != sorted->addresses[*last]);
}

// Whether a batch of outputs overlaps itself, a later output, an input or the workspace.
static bool batch_clashes(const Extents *extents, const Invocation *call, int first) {
  const Program *program = call->program;
  int size = (int)min64(BATCH, program->output_count - first);
  uint16_t lists[2][BATCH];
  Sorted sorted = {call->outputs + first, extents->output_bytes + first,
                   .donors = extents->donors + first};
  for (int i = 0; i < size; i++)
    if (sorted.bytes[i])
      lists[0][sorted.count++] = (uint16_t)i;
  if (!sorted.count)
    return false;
  sorted.order = sort_by_address(sorted.addresses, sorted.count, lists[0], lists[1]);

  bool found = clashes(&sorted, call->workspace, program->workspace_bytes, -1);
  for (int i = 1; i < sorted.count; i++) {
    int lower = sorted.order[i - 1], upper = sorted.order[i];
    found |= overlap(sorted.addresses[lower], sorted.bytes[lower], sorted.addresses[upper],
                     sorted.bytes[upper]);
  }
  for (int i = first + size; i < program->output_count; i++)
    found |= clashes(&sorted, call->outputs[i], extents->output_bytes[i], -1);
  for (int i = 0; i < program->input_count; i++)
    found |= clashes(&sorted, call->inputs[i], extents->input_bytes[i], i);
  return found;
}

// It tries every pair, so that the message depends on the indices and not on the addresses' order.
static shunt_status_t name_first_overlap(const Extents *extents, const Invocation *call) {
  const Program *program = call->program;
  const int64_t *input_bytes = extents->input_bytes, *output_bytes = extents->output_bytes;
  for (int i = 0; i < program->input_count; i++) {
    if (overlap(call->inputs[i], input_bytes[i], call->workspace, program->workspace_bytes))
      return FAILURE(INVALID, "the workspace overlaps input %d", i);
    for (int j = 0; j < program->output_count; j++)
      if (overlap(call->inputs[i], input_bytes[i], call->outputs[j], output_bytes[j]) &&
          (call->inputs[i] != call->outputs[j] || extents->donors[j] != i))
        return FAILURE(INVALID,
                       "output %d overlaps input %d; an output may share memory only with the "
                       "input that was donated for it, and then all of it",
                       j, i);
  }
  for (int i = 0; i < program->output_count; i++) {
    if (overlap(call->outputs[i], output_bytes[i], call->workspace, program->workspace_bytes))
      return FAILURE(INVALID, "the workspace overlaps output %d", i);
    for (int j = 0; j < i; j++)
      if (overlap(call->outputs[i], output_bytes[i], call->outputs[j], output_bytes[j]))
        return FAILURE(INVALID, "output %d overlaps output %d", i, j);
  }
  return NULL;
}

shunt_status_t overlaps_check(const Extents *extents, const Invocation *call) {
  const Program *program = call->program;
  bool found = false;
  for (int i = 0; i < program->input_count; i++)
    found |= overlap(call->inputs[i], extents->input_bytes[i], call->workspace,
                     program->workspace_bytes);
  for (int first = 0; first < program->output_count; first += BATCH)
    found |= batch_clashes(extents, call, first);
  return found ? name_first_overlap(extents, call) : NULL;
}
