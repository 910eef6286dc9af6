// What this library does where AMD's crashes, fails or is silent. Exits 0 if all is well.
#include <assert.h>
#include <hip/hiprtc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *ARCH = "--offload-arch=gfx1030";
static const char KERNEL[] = "__device__ int counter; __global__ void k(int *x) { *x = counter; }";

static hiprtcProgram create(const char *source) {
  hiprtcProgram program;
  assert(hiprtcCreateProgram(&program, source, "k.hip", 0, NULL, NULL) == HIPRTC_SUCCESS);
  return program;
}

static void expect(hiprtcProgram program, const char *option, hiprtcResult result, const char *text) {
  size_t size;
  assert(hiprtcCompileProgram(program, 1, &option) == result);
  assert(hiprtcGetProgramLogSize(program, &size) == HIPRTC_SUCCESS);
  char *log = calloc(size + 1, 1);
  assert(hiprtcGetProgramLog(program, log) == HIPRTC_SUCCESS);
  if (!strstr(log, text)) fprintf(stderr, "no \"%s\" in:\n%s", text, log), abort();
  free(log);
  assert(hiprtcDestroyProgram(&program) == HIPRTC_SUCCESS);
}

static void bad_arguments(void) {
  hiprtcProgram program = create(KERNEL);
  size_t size;
  assert(hiprtcCompileProgram(program, 1, NULL) == HIPRTC_ERROR_INVALID_INPUT);
  assert(hiprtcCompileProgram(program, -1, &ARCH) == HIPRTC_ERROR_INVALID_INPUT);
  assert(hiprtcCompileProgram(NULL, 1, &ARCH) == HIPRTC_ERROR_INVALID_PROGRAM);
  assert(hiprtcGetLoweredName(NULL, "k", &(const char *){0}) == HIPRTC_ERROR_INVALID_INPUT);
  assert(!strcmp(hiprtcGetErrorString((hiprtcResult)12), "Invalid HIPRTC error code"));
  assert(hiprtcLinkDestroy((hiprtcLinkState)program) == HIPRTC_ERROR_INVALID_INPUT);
  assert(hiprtcDestroyProgram(&program) == HIPRTC_SUCCESS);
  assert(hiprtcGetCodeSize(program, &size) == HIPRTC_ERROR_INVALID_PROGRAM);
  assert(hiprtcDestroyProgram(&program) == HIPRTC_ERROR_INVALID_PROGRAM);
  assert(hiprtcCreateProgram(&program, NULL, "k", 0, NULL, NULL) == HIPRTC_ERROR_INVALID_INPUT);

  const char *text = "x", *name = "../escape.h";
  assert(hiprtcCreateProgram(&program, KERNEL, "k", 1, &text, &name) == HIPRTC_SUCCESS);
  expect(program, ARCH, HIPRTC_ERROR_COMPILATION, name);
  expect(create(KERNEL), "--offload-arch=gfx9999", HIPRTC_ERROR_COMPILATION, "gfx9999");
}

static void compiles_again_and_names_variables_in_bitcode(void) {
  hiprtcProgram program = create(KERNEL);
  const char *symbol;
  assert(hiprtcCompileProgram(program, 1, &ARCH) == HIPRTC_SUCCESS);
  assert(hiprtcAddNameExpression(program, "&counter") == HIPRTC_SUCCESS);
  assert(hiprtcCompileProgram(program, 2, (const char *[]){ARCH, "-fgpu-rdc"}) == HIPRTC_SUCCESS);
  assert(hiprtcGetLoweredName(program, "&counter", &symbol) == HIPRTC_SUCCESS);
  assert(!strcmp(symbol, "counter"));
  hiprtcDestroyProgram(&program);
}

static void builds_without_the_built_in_header(void) {
  hiprtcProgram program = create("struct float4 {}; __attribute__((global)) void k(float4 *) {}");
  const char *options[] = {ARCH, "--hiprtc-no-builtin-header"};
  assert(hiprtcCompileProgram(program, 2, options) == HIPRTC_SUCCESS);
  expect(program, ARCH, HIPRTC_ERROR_COMPILATION, "float4");
}

static void link_errors_fill_the_log_as_far_as_it_goes(void) {
  char log[12] = "...........";
  hiprtcJIT_option keys[] = {HIPRTC_JIT_ERROR_LOG_BUFFER, HIPRTC_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  hiprtcLinkState state;
  void *code;
  size_t size;
  assert(hiprtcLinkCreate(2, keys, (void *[]){log, (void *)7}, &state) == HIPRTC_SUCCESS);
  assert(!hiprtcLinkAddData(state, HIPRTC_JIT_INPUT_LLVM_BITCODE, "junk", 4, "bad.bc", 0, NULL, NULL));
  assert(hiprtcLinkComplete(state, &code, &size) == HIPRTC_ERROR_LINKING);
  assert(!memcmp(log, "bad.bc\0....", sizeof log));
  hiprtcLinkDestroy(state);
}

static size_t linked_size(size_t level) {
  char ir[] = "target triple = \"amdgcn-amd-amdhsa\"\n"
              "define amdgpu_kernel void @k(i64 %a) {\n"
              "  %unread = alloca i64, addrspace(5)\n"
              "  %slow = udiv i64 77, %a\n"
              "  store i64 %slow, ptr addrspace(5) %unread\n"
              "  ret void\n"
              "}";
  hiprtcJIT_option key = HIPRTC_JIT_OPTIMIZATION_LEVEL;
  hiprtcLinkState state;
  void *code;
  size_t size;
  assert(!hiprtcLinkCreate(1, &key, (void *[]){(void *)level}, &state));
  assert(!hiprtcLinkAddData(state, HIPRTC_JIT_INPUT_LLVM_BITCODE, ir, strlen(ir), "k.ll", 0, NULL, NULL));
  assert(!hiprtcLinkComplete(state, &code, &size));
  hiprtcLinkDestroy(state);
  return size;
}

static void links_are_optimised_as_asked(void) {
  assert(linked_size(0) > linked_size(3) && linked_size(4) == linked_size(3));
}

static void *build_or_crash(void *crash) {
  if (crash) expect(create("#pragma clang __debug crash\n"), ARCH, HIPRTC_ERROR_COMPILATION, "crashed");
  expect(create(KERNEL), ARCH, HIPRTC_SUCCESS, "");
  return NULL;
}

static void threads_survive_a_crash(void) {
  pthread_t threads[4];
  for (size_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, build_or_crash, (void *)(i % 2));
  for (size_t i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

static void both_sides_of_a_fork_build(void) {
  int status;
  pid_t child = fork();
  expect(create(child ? "#warning parent" : "#warning child"), ARCH, HIPRTC_SUCCESS, child ? "parent" : "child");
  if (!child) _exit(0);
  assert(waitpid(child, &status, 0) == child && status == 0);
}

static void no_compiler_is_in_this_process(void) {
  char line[4096];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) assert(!strstr(line, "comgr") && !strstr(line, "libLLVM"));
  fclose(maps);
}

int main(void) {
  bad_arguments();
  compiles_again_and_names_variables_in_bitcode();
  builds_without_the_built_in_header();
  link_errors_fill_the_log_as_far_as_it_goes();
  links_are_optimised_as_asked();
  threads_survive_a_crash();
  both_sides_of_a_fork_build();
  no_compiler_is_in_this_process();
}
