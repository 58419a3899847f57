#include "runtime/gpu/gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/loaded.h"
#include "runtime/gpu/timing.h"

// Returns the status of `work`, done while the GPU is the thread's current one. The host may be
// capturing a graph on any thread, and unless the mode is relaxed, a free or a wait would spoil it.
#define RETURN_ON(gpu, work)                                                              \
  do {                                                                                    \
    int previous_ = 0;                                                                    \
    TRY((gpu)->api->enter(gpu, &previous_));                                              \
    int mode_ = (gpu)->api->exchange_capture_mode(gpu, (gpu)->api->relaxed_capture_mode); \
    shunt_status_t done_ = (work);                                                        \
    (gpu)->api->exchange_capture_mode(gpu, mode_);                                        \
    return status_first(done_, (gpu)->api->leave(gpu, previous_));                        \
  } while (0)

static shunt_status_t try_allocate(const Gpu *gpu, int64_t bytes, void **out_address) {
  RETURN_ON(gpu, gpu->api->allocate(gpu, bytes, out_address));
}

static shunt_status_t try_release(const Gpu *gpu, void *address) {
  RETURN_ON(gpu, (gpu->api->release(gpu, address), NULL));
}

static void gpu_release(Device *device, void *address) {
  shunt_status_destroy(try_release((const Gpu *)device, address));
}

static shunt_status_t gpu_allocate(Device *device, int64_t bytes, void **out_address) {
  void *address = NULL;
  shunt_status_t status = try_allocate((const Gpu *)device, bytes, &address);
  if (status && address)
    gpu_release(device, address);
  *out_address = status ? NULL : address;
  return status_at(status, "allocating %" PRId64 " bytes on the %s", bytes, device->description);
}

// The copy may return once the bytes are staged, and a non-blocking stream would not wait.
static shunt_status_t upload_wholly(const Gpu *gpu, void *address, const void *host,
                                    int64_t bytes) {
  TRY(gpu->api->upload(gpu, address, host, bytes));
  return gpu->api->synchronize(gpu, NULL);
}

static shunt_status_t gpu_upload(Device *device, void *address, const void *host, int64_t bytes) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, upload_wholly(gpu, address, host, bytes));
}

static shunt_status_t gpu_download(Device *device, void *host, const void *address, int64_t bytes) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, gpu->api->download(gpu, host, address, bytes));
}

static shunt_status_t try_unload(const Gpu *gpu, Loaded *loaded) {
  RETURN_ON(gpu, (loaded_close(gpu, loaded), NULL));
}

static void gpu_unload(Device *device, void *loaded) {
  shunt_status_destroy(try_unload((const Gpu *)device, loaded));
  loaded_free(loaded);
}

static shunt_status_t try_load(const Gpu *gpu, Loaded *loaded) {
  RETURN_ON(gpu, loaded_prepare(gpu, loaded));
}

static shunt_status_t gpu_load(Device *device, const Program *program, void **out_loaded) {
  const Gpu *gpu = (const Gpu *)device;
  if (!gpu->api->runs(gpu, &program->target))
    return FAILURE(INVALID, "a program planned for %s cannot run on the %s; plan it for %s",
                   target_code_name(&program->target), device->description,
                   target_code_name(&device->target));
  Loaded *loaded = loaded_create(program);
  if (!loaded)
    return status_out_of_memory();
  shunt_status_t status = try_load(gpu, loaded);
  if (status)
    gpu_unload(device, loaded);
  else
    *out_loaded = loaded;
  return status;
}

static shunt_status_t gpu_enqueue(Device *device, void *loaded, int command, void *const *addresses,
                                  void *stream) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, loaded_enqueue(gpu, loaded, command, addresses, stream));
}

static shunt_status_t gpu_synchronize(Device *device, void *stream) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, gpu->api->synchronize(gpu, stream));
}

static shunt_status_t gpu_copy(Device *device, void *to, const void *from, int64_t bytes,
                               void *stream) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, gpu->api->enqueue_copy(gpu, to, from, bytes, stream));
}

static shunt_status_t download_in_order(const Gpu *gpu, void *host, const void *from, int64_t bytes,
                                        void *stream) {
  TRY(gpu->api->enqueue_download(gpu, host, from, bytes, stream));
  return gpu->api->synchronize(gpu, stream);
}

static shunt_status_t gpu_read(Device *device, void *host, const void *from, int64_t bytes,
                               void *stream) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, download_in_order(gpu, host, from, bytes, stream));
}

static shunt_status_t gpu_is_captured(Device *device, void *stream, bool *out_captured) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, gpu->api->is_captured(gpu, stream, out_captured));
}

static shunt_status_t gpu_time(Device *device, DeviceWork *work, void *context, int runs,
                               double *out_microseconds) {
  const Gpu *gpu = (const Gpu *)device;
  RETURN_ON(gpu, time_cold_runs(gpu, work, context, runs, out_microseconds));
}

static void gpu_destroy(Device *device) {
  Gpu *gpu = (Gpu *)device;
  if (gpu->api->close)
    gpu->api->close(gpu);
  shunt_status_destroy(gpu->no_blas);
  free(gpu);
}

static const DeviceOps gpu_ops = {
    .destroy = gpu_destroy,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .upload = gpu_upload,
    .download = gpu_download,
    .load = gpu_load,
    .unload = gpu_unload,
    .enqueue = gpu_enqueue,
    .synchronize = gpu_synchronize,
    .copy = gpu_copy,
    .read = gpu_read,
    .is_captured = gpu_is_captured,
    .time = gpu_time,
};

shunt_status_t gpu_create(const GpuApi *api, size_t size, shunt_status_t (*open)(Gpu *, int),
                          int ordinal, shunt_device_t *out_device) {
  *out_device = NULL;
  Gpu *gpu = calloc(1, size);
  if (!gpu)
    return status_out_of_memory();
  gpu->device.ops = &gpu_ops;
  gpu->api = api;
  shunt_status_t status = open(gpu, ordinal);
  if (status)
    gpu_destroy(&gpu->device);
  else
    *out_device = &gpu->device;
  return status;
}

shunt_status_t shunt_device_create_gpu(int ordinal, shunt_device_t *out_device) {
  shunt_status_t cuda = shunt_device_create_cuda(ordinal, out_device);
  if (shunt_status_code(cuda) != SHUNT_UNAVAILABLE)
    return cuda;
  shunt_status_t status = shunt_device_create_hip(ordinal, out_device);
  if (shunt_status_code(status) == SHUNT_UNAVAILABLE) {
    shunt_status_t hip = status;
    status = FAILURE(UNAVAILABLE, "%s; %s", shunt_status_message(cuda), shunt_status_message(hip));
    shunt_status_destroy(hip);
  }
  shunt_status_destroy(cuda);
  return status;
}

static void try_product(const char *name, size_t length, const char *suffix, Target *target) {
  char word[32];
  snprintf(word, sizeof word, "%.*s%s", (int)length, name, suffix);
  Target product;
  if (target_for_gpu(word, &product) && strcmp(product.name, target->name) == 0)
    *target = product;
}

// A product is a word of the name, alone or with the next or the last: "NVIDIA A30",
// "NVIDIA GeForce RTX 5090", "NVIDIA A100-SXM4-40GB".
void gpu_find_product(Gpu *gpu) {
  static const char separators[] = " -";
  Target *target = &gpu->device.target;
  const char *last = strrchr(gpu->device.description, '-');
  for (const char *name = gpu->device.description; *name && !*target->unlisted;) {
    size_t first = strcspn(name, separators);
    const char *next = name + first + strspn(name + first, separators);
    try_product(name, first, "", target);
    try_product(name, first, last ? last : "", target);
    try_product(name, next - name + strcspn(next, separators), "", target);
    name = next;
  }
}
