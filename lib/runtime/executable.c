// A program that is loaded on a device, and what a launch asks of its caller.
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/overlaps.h"
#include "support/numbers.h"

_Static_assert(SHUNT_BUFFER_ALIGNMENT % BUFFER_ALIGNMENT == 0 &&
                   SHUNT_WORKSPACE_ALIGNMENT % WORKSPACE_ALIGNMENT == 0,
               "callers are asked for what kernels rely on");

// More than any GPU takes as parameters. It bounds what a launch keeps on the stack.
enum { MAX_SLOTS = 4096 };

struct shunt_executable {
  Device *device;
  Arena arena;
  Program program;
  void *constants, *indices; // On the device.
  void *loaded;
  const Command *first_wait;
  Extents extents;
};

static shunt_status_t upload_indices(shunt_executable_t executable) {
  int64_t count = walk_index_count(&executable->program), bytes = count * INDEX_STRIDE;
  if (!count)
    return NULL;
  TRY(shunt_device_allocate(executable->device, bytes, &executable->indices));
  int64_t *table = calloc(1, bytes);
  if (!table)
    return status_out_of_memory();
  for (int64_t i = 0; i < count; i++)
    table[i * (INDEX_STRIDE / sizeof *table)] = i;
  shunt_status_t status =
      shunt_device_upload(executable->device, executable->indices, table, bytes);
  free(table);
  return status;
}

static shunt_status_t load(shunt_executable_t executable) {
  Device *device = executable->device;
  const Program *program = &executable->program;
  for (int i = 0; i < program->command_count; i++) {
    const Command *command = &program->commands[i];
    if (command->slot_count > MAX_SLOTS)
      return FAILURE(UNSUPPORTED, "%s: a kernel takes %d buffers, and at most %d can be passed",
                     command->location, command->slot_count, MAX_SLOTS);
  }
  executable->first_wait = walk_first_wait(program);
  TRY(extents_create(program, &executable->extents));
  TRY(device->ops->load(device, program, &executable->loaded));
  TRY(upload_indices(executable));
  TRY(shunt_device_allocate(device, program->constant_bytes, &executable->constants));
  return shunt_device_upload(device, executable->constants, program->constants,
                             program->constant_bytes);
}

shunt_status_t executable_create(shunt_device_t device, Arena *arena, const Program *program,
                                 shunt_executable_t *out_executable) {
  *out_executable = NULL;
  shunt_executable_t executable = malloc(sizeof *executable);
  if (!executable) {
    arena_release(arena);
    return status_out_of_memory();
  }
  *executable = (struct shunt_executable){
      .device = device, .arena = {.chunks = arena->chunks}, .program = *program};
  arena->chunks = NULL;
  shunt_status_t status = load(executable);
  if (status)
    shunt_executable_destroy(executable);
  else
    *out_executable = executable;
  return status;
}

void shunt_executable_destroy(shunt_executable_t executable) {
  if (!executable)
    return;
  shunt_device_free(executable->device, executable->constants);
  shunt_device_free(executable->device, executable->indices);
  extents_destroy(&executable->extents);
  if (executable->loaded)
    executable->device->ops->unload(executable->device, executable->loaded);
  arena_release(&executable->arena);
  free(executable);
}

const char *shunt_executable_target(shunt_executable_t executable) {
  return executable->program.target.name;
}

int shunt_executable_input_count(shunt_executable_t executable) {
  return executable->program.input_count;
}

int shunt_executable_output_count(shunt_executable_t executable) {
  return executable->program.output_count;
}

const shunt_tensor_type_t *shunt_executable_input(shunt_executable_t executable, int index) {
  const Program *program = &executable->program;
  return index >= 0 && index < program->input_count ? &program->inputs[index] : NULL;
}

const shunt_tensor_type_t *shunt_executable_output(shunt_executable_t executable, int index) {
  const Program *program = &executable->program;
  return index >= 0 && index < program->output_count ? &program->outputs[index] : NULL;
}

int64_t shunt_executable_workspace_bytes(shunt_executable_t executable) {
  return executable->program.workspace_bytes;
}

int shunt_executable_output_alias(shunt_executable_t executable, int index) {
  bool exists = index >= 0 && index < executable->program.output_count;
  return exists ? executable->extents.donors[index] : -1;
}

bool shunt_executable_waits(shunt_executable_t executable) {
  return executable->first_wait;
}

static shunt_status_t check_address(const void *address, int64_t bytes, int alignment) {
  if (bytes && !address)
    return FAILURE(INVALID, "the address of its %" PRId64 " bytes is NULL", bytes);
  if (bytes && (uintptr_t)address % alignment)
    return FAILURE(INVALID, "its address %p is not a multiple of %d", address, alignment);
  return NULL;
}

static shunt_status_t check_buffers(const char *role, void *const *addresses, const int64_t *bytes,
                                    int count) {
  if (count && !addresses)
    return FAILURE(INVALID, "the list of %ss is NULL, but the program has %d", role, count);
  for (int i = 0; i < count; i++)
    TRY(status_at(check_address(addresses[i], bytes[i], BUFFER_ALIGNMENT), "%s %d", role, i));
  return NULL;
}

static shunt_status_t invoke(shunt_executable_t executable, void *const *inputs,
                             void *const *outputs, void *workspace, Invocation *out_call) {
  const Program *program = &executable->program;
  *out_call = (Invocation){executable->device,
                           program,
                           executable->loaded,
                           executable->constants,
                           executable->indices,
                           inputs,
                           outputs,
                           workspace};
  TRY(check_buffers("input", inputs, executable->extents.input_bytes, program->input_count));
  TRY(check_buffers("output", outputs, executable->extents.output_bytes, program->output_count));
  TRY(status_at(check_address(workspace, program->workspace_bytes, WORKSPACE_ALIGNMENT),
                "workspace"));
  return overlaps_check(&executable->extents, out_call);
}

// It is asked first, so that a refused launch leaves the capture as it was.
static shunt_status_t check_capture(shunt_executable_t executable, void *stream) {
  Device *device = executable->device;
  bool is_captured = false;
  if (executable->first_wait && device->ops->is_captured)
    TRY(device->ops->is_captured(device, stream, &is_captured));
  if (!is_captured)
    return NULL;
  return FAILURE(UNSUPPORTED,
                 "%s: the host decides this %s by a value from the GPU, so a graph cannot capture "
                 "the program; launch it on a stream that is not being captured",
                 executable->first_wait->location,
                 executable->first_wait->kind == COMMAND_TEST ? "loop" : "branch");
}

shunt_status_t shunt_executable_launch(shunt_executable_t executable, void *const *inputs,
                                       void *const *outputs, void *workspace,
                                       shunt_stream_t stream) {
  Invocation call;
  TRY(invoke(executable, inputs, outputs, workspace, &call));
  TRY(check_capture(executable, stream));
  return walk_program(&call, stream);
}

shunt_status_t shunt_executable_time(shunt_executable_t executable, void *const *inputs,
                                     void *const *outputs, void *workspace, int runs,
                                     double *out_microseconds) {
  Device *device = executable->device;
  if (!device->ops->time)
    return FAILURE(UNSUPPORTED, "the emulator models what a GPU computes, not how long it takes");
  if (runs < 1)
    return FAILURE(INVALID, "cannot take the median of %d runs", runs);
  Invocation call;
  TRY(invoke(executable, inputs, outputs, workspace, &call));
  double *times = calloc(runs, sizeof *times);
  if (!times)
    return status_out_of_memory();
  shunt_status_t status = device->ops->time(device, walk_program, &call, runs, times);
  qsort(times, runs, sizeof *times, order_doubles);
  *out_microseconds = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
  free(times);
  return status;
}
