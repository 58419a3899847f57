// host-time CACHE_FOLDER: the host's time for a launch, beside the bare driver call, and for a
// compile that the cache serves. It needs an NVIDIA GPU.
#include <cublasLt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "shunt/shunt.h"
#include "support/clock.h"
#include "support/numbers.h"

// A batch is short enough that the driver's queue never makes a launch wait.
enum { ROUNDS = 101, BATCH = 100, SIDE = 1024, BUFFER_BYTES = SIDE * SIDE * 2 };

static const char negate[] = "func.func @main(%x: tensor<1024xf16>) -> tensor<1024xf16> {\n"
                             "  %y = stablehlo.negate %x : tensor<1024xf16>\n"
                             "  return %y : tensor<1024xf16>\n"
                             "}\n";

static const char square[] =
    "func.func @main(%x: tensor<1024x1024xf16>) -> tensor<1024x1024xf16> {\n"
    "  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]\n"
    "      : (tensor<1024x1024xf16>, tensor<1024x1024xf16>) -> tensor<1024x1024xf16>\n"
    "  return %y : tensor<1024x1024xf16>\n"
    "}\n";

typedef struct Bench {
  shunt_device_t device;
  shunt_options_t options;
  CUstream stream;
  void *input, *output, *workspace;
  const char *source;
  shunt_executable_t executable;
  int hits;

  __typeof__(&cuLaunchKernel) launch_kernel;
  CUfunction function;
  shunt_plan_step_t step;

  __typeof__(&cublasLtMatmul) matmul;
  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t layout;
  cublasLtMatmulHeuristicResult_t choice;
} Bench;

static void check(shunt_status_t status) {
  if (status) {
    fprintf(stderr, "host-time: %s\n", shunt_status_message(status));
    exit(1);
  }
}

static void check_driver(int result) {
  check(result ? shunt_status_create(SHUNT_DEVICE_FAULT, "CUDA error %d", result) : NULL);
}

static double microseconds_now(void) {
  return seconds_now() * 1e6;
}

static double median_us(Bench *bench, void (*work)(Bench *), int batch) {
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    double start = microseconds_now();
    for (int i = 0; i < batch; i++)
      work(bench);
    times[round] = (microseconds_now() - start) / batch;
    check(shunt_device_synchronize(bench->device, bench->stream));
  }
  qsort(times, ROUNDS, sizeof *times, order_doubles);
  return times[ROUNDS / 2];
}

static void launch_bare(Bench *bench) {
  void *parameters[] = {(void *)&bench->output, (void *)&bench->output};
  check_driver(bench->launch_kernel(bench->function, bench->step.blocks, 1, 1, bench->step.threads,
                                    1, 1, bench->step.shared_bytes, bench->stream, parameters,
                                    NULL));
}

static void multiply_bare(Bench *bench) {
  static const float one = 1, zero = 0;
  check_driver(bench->matmul(bench->handle, bench->operation, &one, bench->input, bench->layout,
                             bench->input, bench->layout, &zero, bench->output, bench->layout,
                             bench->output, bench->layout, &bench->choice.algo, NULL, 0,
                             bench->stream));
}

static void launch(Bench *bench) {
  check(shunt_executable_launch(bench->executable, &bench->input, &bench->output, bench->workspace,
                                bench->stream));
}

static void compile(Bench *bench) {
  shunt_executable_destroy(bench->executable);
  check(shunt_compile(bench->device, "bench.mlir", bench->source, strlen(bench->source),
                      bench->options, &bench->executable));
}

static void count_hit(void *bench, const char *stage, double seconds, shunt_module_t module) {
  (void)seconds, (void)module;
  ((Bench *)bench)->hits += strcmp(stage, "cache-hit") == 0;
}

// The very kernel that Shunt launches for `negate`.
static void load_bare(Bench *bench) {
  shunt_module_t module;
  const shunt_plan_t *plan;
  char *ptx;
  size_t size;
  check(shunt_module_parse("bench.mlir", negate, strlen(negate), NULL, &module));
  check(shunt_module_plan(module, NULL, bench->device));
  check(shunt_plan_create(module, NULL, &plan));
  check(shunt_module_emit(module, SHUNT_FORMAT_ASM, NULL, &ptx, &size));
  CUmodule loaded;
  bench->step = *plan->dispatches[0]->steps[0];
  check_driver(DRIVER_FUNCTION(cuModuleLoadData)(&loaded, ptx));
  check_driver(DRIVER_FUNCTION(cuModuleGetFunction)(&bench->function, loaded, bench->step.kernel));
  bench->launch_kernel = DRIVER_FUNCTION(cuLaunchKernel);
  free(ptx);
  shunt_plan_destroy(plan);
  shunt_module_destroy(module);
}

#define CUBLASLT(name) ((__typeof__(&name))dlsym(library, #name))

// The product of `square`, with all prepared that can be. Shunt has loaded the library.
static void prepare_bare_product(Bench *bench) {
  void *library = dlopen("libcublasLt.so.13", RTLD_LAZY);
  check(library ? NULL : shunt_status_create(SHUNT_UNAVAILABLE, "%s", dlerror()));
  cublasLtMatmulPreference_t preference;
  int found;
  check_driver(CUBLASLT(cublasLtCreate)(&bench->handle));
  check_driver(
      CUBLASLT(cublasLtMatmulDescCreate)(&bench->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  check_driver(CUBLASLT(cublasLtMatrixLayoutCreate)(&bench->layout, CUDA_R_16F, SIDE, SIDE, SIDE));
  check_driver(CUBLASLT(cublasLtMatmulPreferenceCreate)(&preference));
  check_driver(CUBLASLT(cublasLtMatmulAlgoGetHeuristic)(
      bench->handle, bench->operation, bench->layout, bench->layout, bench->layout, bench->layout,
      preference, 1, &bench->choice, &found));
  bench->matmul = CUBLASLT(cublasLtMatmul);
}

static void measure(Bench *bench, const char *name, const char *source, const char *route,
                    void (*bare)(Bench *)) {
  bench->source = source;
  check(shunt_options_set(bench->options, "route", route));
  double start = microseconds_now();
  compile(bench);
  double first_us = microseconds_now() - start;
  bench->hits = 0;
  double hit_us = median_us(bench, compile, 1);
  if (bench->hits != ROUNDS)
    check(shunt_status_create(SHUNT_IO, "the cache served %d of %d compiles", bench->hits, ROUNDS));

  check(shunt_device_allocate(bench->device, shunt_executable_workspace_bytes(bench->executable),
                              &bench->workspace));
  double bare_us = median_us(bench, bare, BATCH), launch_us = median_us(bench, launch, BATCH);
  shunt_device_free(bench->device, bench->workspace);
  printf("%-14s %9.2f %9.2f %9.2f %12.1f %12.2f\n", name, launch_us, bare_us, launch_us - bare_us,
         first_us / 1e3, hit_us / 1e3);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: host-time CACHE_FOLDER\n", stderr);
    return 2;
  }
  Bench bench = {0};
  check(shunt_device_create_cuda(0, &bench.device));
  check(shunt_options_create(&bench.options));
  check(shunt_options_set(bench.options, "cache-dir", argv[1]));
  shunt_options_observe(bench.options, count_hit, &bench);
  check(shunt_device_allocate(bench.device, BUFFER_BYTES, &bench.input));
  check(shunt_device_allocate(bench.device, BUFFER_BYTES, &bench.output));
  bench.stream = host_create_stream();
  load_bare(&bench);

  printf("%s; bare is cuLaunchKernel of the map's kernel, or cublasLtMatmul\n",
         shunt_device_description(bench.device));
  printf("%-14s %9s %9s %9s %12s %12s\n", "program", "launch us", "bare us", "more us",
         "compile ms", "cache hit ms");
  measure(&bench, "map", negate, "auto", launch_bare);
  measure(&bench, "tiled GEMM", square, "tiled", launch_bare);
  prepare_bare_product(&bench);
  measure(&bench, "library GEMM", square, "library", multiply_bare);
  return 0;
}
