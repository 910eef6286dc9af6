// Calls every hiprtc function, rightly and wrongly, and prints what it gets. Code is printed as a
// digest of its instructions and metadata. The output must not depend on which library serves.
// It leaves some files in the working folder.
#include <elf.h>
#include <hip/hiprtc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(call) show(#call, call)
#define LIST(...) ((const char *[]){__VA_ARGS__, NULL})
#define ARCH "--offload-arch=gfx1030"
#define LINK_ARCH "--offload-arch=gfx90a:sramecc+:xnack-"

static const char SAXPY[] = "extern \"C\" __global__ void saxpy(float *y, const float *x, float a) {\n"
                            "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                            "  y[i] += a * x[i];\n"
                            "}\n";

static const char TEMPLATES[] =
    "namespace n { template <class T, int N> __global__ void scale(T *x) { *x *= N; } }\n"
    "__global__ void plain(int *x) { *x = 1; }\n"
    "__device__ int counter;\n"
    "__constant__ float table[4];\n";

static hiprtcResult show(const char *call, hiprtcResult result) {
  printf("  %s = %d\n", call, result);
  return result;
}

static int count(const char **list) {
  int n = 0;
  while (list && list[n]) n++;
  return n;
}

static void show_code(const char *code) {
  const Elf64_Ehdr *file = (const Elf64_Ehdr *)code;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(code + file->e_shoff);
  uint64_t digest = 0;
  for (const Elf64_Shdr *s = sections; s < sections + file->e_shnum; s++) {
    if (s->sh_type != SHT_NOTE && !(s->sh_flags & SHF_EXECINSTR)) continue;
    for (size_t i = 0; i < s->sh_size; i++) digest = digest * 1000003 + (uint8_t)code[s->sh_offset + i];
  }
  printf("  flags %#x, ABI %d, digest %016llx\n", file->e_flags, file->e_ident[EI_ABIVERSION],
         (unsigned long long)digest);
}

// Shows whether there is a log and whether it holds `sought`, and then the code.
static void show_results(hiprtcProgram program, const char *sought) {
  size_t size = 0;
  hiprtcGetProgramLogSize(program, &size);
  char *log = calloc(size + 1, 1);
  hiprtcResult got = hiprtcGetProgramLog(program, log);
  if (sought) printf("  log %d, holds \"%s\": %d\n", got, sought, strstr(log, sought) != NULL);
  else printf("  log %d, empty: %d\n", got, size == 0);
  printf("  size counts no terminator: %d\n", strlen(log) == size);
  free(log);

  got = hiprtcGetCodeSize(program, &size);
  char *code = malloc(size + 1);
  printf("  code size %d, code %d, any: %d\n", got, hiprtcGetCode(program, code), size > 0);
  if (size) show_code(code);
  free(code);
  printf("  bitcode size %d\n", hiprtcGetBitcodeSize(program, &size));
}

static hiprtcProgram create(const char *title, const char *source) {
  hiprtcProgram program = NULL;
  puts(title);
  hiprtcCreateProgram(&program, source, "unit.hip", 0, NULL, NULL);
  return program;
}

static void finish(hiprtcProgram program, const char **options, const char *sought) {
  printf("  compile %d\n", hiprtcCompileProgram(program, count(options), options));
  show_results(program, sought);
  hiprtcDestroyProgram(&program);
}

static void build(const char *title, const char *source, const char **options, const char *sought) {
  finish(create(title, source), options, sought);
}

static void constants(void) {
  int major = 0, minor = 0;
  puts("constants");
  SHOW(hiprtcVersion(&major, &minor));
  printf("  %d.%d\n", major, minor);
  SHOW(hiprtcVersion(NULL, &minor));
  SHOW(hiprtcVersion(&major, NULL));
  for (int code = 0; code <= HIPRTC_ERROR_LINKING; code += code < 11 ? 1 : 89)
    printf("  %d %s\n", code, hiprtcGetErrorString((hiprtcResult)code));
}

static void arguments(void) {
  hiprtcProgram program = NULL;
  const char *symbol;
  size_t size;
  char byte;
  puts("arguments");
  SHOW(hiprtcCreateProgram(NULL, SAXPY, "a", 0, NULL, NULL));
  SHOW(hiprtcCreateProgram(&program, "", "a", 0, NULL, NULL));
  SHOW(hiprtcCreateProgram(&program, SAXPY, "a", -1, NULL, NULL));
  SHOW(hiprtcCreateProgram(&program, SAXPY, "a", 1, NULL, LIST("h")));
  SHOW(hiprtcCreateProgram(&program, SAXPY, "a", 1, LIST("x"), NULL));
  SHOW(hiprtcCreateProgram(&program, SAXPY, "a", 1, LIST(""), LIST("h")));
  SHOW(hiprtcCreateProgram(&program, SAXPY, "a", 1, LIST("x"), LIST("")));
  SHOW(hiprtcCreateProgram(&program, SAXPY, NULL, 0, NULL, NULL));
  SHOW(hiprtcAddNameExpression(program, NULL));
  SHOW(hiprtcAddNameExpression(program, ""));
  SHOW(hiprtcGetLoweredName(program, NULL, &symbol));
  SHOW(hiprtcGetLoweredName(program, "saxpy", NULL));
  SHOW(hiprtcGetLoweredName(program, "saxpy", &symbol));
  SHOW(hiprtcGetProgramLogSize(program, NULL));
  SHOW(hiprtcGetProgramLog(program, NULL));
  SHOW(hiprtcGetCodeSize(program, NULL));
  SHOW(hiprtcGetCode(program, NULL));
  SHOW(hiprtcGetBitcodeSize(program, NULL));
  SHOW(hiprtcGetBitcode(program, NULL));
  SHOW(hiprtcGetBitcodeSize(program, &size));
  SHOW(hiprtcGetBitcode(program, &byte));
  show_results(program, NULL);
  finish(program, LIST(ARCH), NULL);
  SHOW(hiprtcDestroyProgram(NULL));
  program = NULL;
  SHOW(hiprtcDestroyProgram(&program));
}

static void options(void) {
  static const char math[] =
      "__global__ void k(float *f, double *d) { f[0] = sinf(f[1]) / sqrtf(f[2]); *d = pow(d[1], d[2]); }";
  build("wave32", SAXPY, LIST("--offload-arch=gfx1030"), NULL);
  build("target features", SAXPY, LIST("--offload-arch=gfx90a:xnack+"), NULL);
  build("nvcc's spelling", SAXPY, LIST("--gpu-architecture=gfx1030", "-hip-pch", ""), NULL);
  build("the current device", SAXPY, NULL, "architecture");
  build("unknown option", SAXPY, LIST(ARCH, "--no-such-option"), "--no-such-option");
  build("math", math, LIST(ARCH), NULL);
  build("fast math", math, LIST(ARCH, "-ffast-math", "-fgpu-flush-denormals-to-zero"), NULL);
  build("wave64 at -O1", math, LIST(ARCH, "-O1", "-mwavefrontsize64"), NULL);
  build("macros", "__global__ void k(ELEMENT *x) { if constexpr (TIMES > 1) *x = TIMES; }",
        LIST(ARCH, "-DELEMENT=short", "-D", "TIMES=3", "-std=c++17"), NULL);
  build("a macro that the header reads", "__global__ void k(int *x) { *x = __all_sync(~0ull, *x); }",
        LIST(ARCH, "-DHIP_ENABLE_WARP_SYNC_BUILTINS"), NULL);
}

static void sources(void) {
  build("syntax error", "\n__global__ void k() { nonsense; }", LIST(ARCH), "unit.hip:2:23: error");
  build("warning", "#warning careful\n__global__ void k() {}", LIST(ARCH), "unit.hip:1:2: warning: careful");
  build("undefined function", "__device__ int lost(); __global__ void k(int *x) { *x = lost(); }",
        LIST(ARCH), "lost");
  build("no kernel", "int unused;", LIST(ARCH), NULL);
  build("services",
        "__global__ void k(int **p, int n) {\n"
        "  printf(\"%d %s\\n\", n, \"text\");\n"
        "  *p = (int *)malloc(n);\n"
        "  free(p[1]);\n"
        "}",
        LIST(ARCH), NULL);
  build("assert", "#include <assert.h>\n#line 1 \"same.hip\"\n__global__ void k(int n) { assert(n > 0); }", LIST(ARCH), NULL);
  build("shared memory and halves",
        "__global__ void k(__half *h, float4 *v, int *n) {\n"
        "  __shared__ float tile[64];\n"
        "  tile[threadIdx.x] = __half2float(h[threadIdx.x]);\n"
        "  __syncthreads();\n"
        "  v[0] = v[1] * __shfl_down(tile[63 - threadIdx.x], 1);\n"
        "  atomicAdd(n, __popcll(__ballot(*n)));\n"
        "}",
        LIST(ARCH), NULL);

  hiprtcProgram program;
  puts("headers");
  SHOW(hiprtcCreateProgram(&program, "#include <a.h>\n__global__ void k(int *x) { *x = B; }", "k", 2,
                           LIST("#include \"sub/b.h\"", "#define B 7"), LIST("a.h", "sub/b.h")));
  finish(program, LIST(ARCH), NULL);
  build("missing header", "#include \"absent.h\"", LIST(ARCH), "absent.h");
}

static void names(const char *title, const char **options, const char **expressions) {
  hiprtcProgram program = create(title, TEMPLATES);
  const char *symbol = NULL;
  for (const char **e = expressions; *e; e++) hiprtcAddNameExpression(program, *e);
  SHOW(hiprtcGetLoweredName(program, "plain", &symbol));
  SHOW(hiprtcCompileProgram(program, count(options), options));
  for (const char **e = expressions; *e; e++) {
    hiprtcResult result = hiprtcGetLoweredName(program, *e, &symbol);
    printf("  %s: %d %s\n", *e, result, result ? "" : symbol);
  }
  SHOW(hiprtcGetLoweredName(program, "&plain", &symbol));
  SHOW(hiprtcGetLoweredName(program, "n::scale<float,2>", &symbol));
  SHOW(hiprtcGetLoweredName(program, "other", &symbol));
  SHOW(hiprtcAddNameExpression(program, "n::scale<char, 1>"));
  SHOW(hiprtcGetLoweredName(program, "n::scale<char, 1>", &symbol));
  show_results(program, NULL);
  hiprtcDestroyProgram(&program);
}

typedef struct {
  char *bytes;
  size_t size;
} Bitcode;

static Bitcode relocatable(const char *source) {
  Bitcode bitcode = {NULL, 0};
  hiprtcProgram program = create("relocatable", source);
  SHOW(hiprtcCompileProgram(program, 2, LIST(LINK_ARCH, "-fgpu-rdc")));
  SHOW(hiprtcGetBitcodeSize(program, &bitcode.size));
  bitcode.bytes = calloc(bitcode.size + 3, 1);
  SHOW(hiprtcGetBitcode(program, bitcode.bytes));
  printf("  magic %.2s\n", bitcode.bytes);
  show_results(program, NULL);
  hiprtcDestroyProgram(&program);
  return bitcode;
}

static hiprtcLinkState start_link(const char *title, Bitcode first) {
  hiprtcLinkState state = NULL;
  puts(title);
  SHOW(hiprtcLinkCreate(0, NULL, NULL, &state));
  SHOW(hiprtcLinkAddData(state, HIPRTC_JIT_INPUT_LLVM_BITCODE, first.bytes, first.size, "first", 0, NULL, NULL));
  return state;
}

static void finish_link(hiprtcLinkState state) {
  void *code = NULL;
  size_t size = 0;
  if (SHOW(hiprtcLinkComplete(state, &code, &size)) == HIPRTC_SUCCESS) show_code(code);
  SHOW(hiprtcLinkDestroy(state));
}

// An offload bundle of one entry, or an archive of that bundle.
static void write_packed(const char *path, Bitcode bitcode, int archive) {
  static const char id[] = "hip-amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";
  uint64_t id_size = sizeof id - 1, offset = 56 + id_size, table[] = {1, offset, bitcode.size, id_size};
  FILE *file = fopen(path, "wb");
  if (archive) fprintf(file, "!<arch>\n%-16s%-12d%-6d%-6d%-8d%-10zu`\n", "part.bc/", 0, 0, 0, 644, offset + bitcode.size);
  fputs("__CLANG_OFFLOAD_BUNDLE__", file);
  fwrite(table, sizeof table, 1, file);
  fputs(id, file);
  fwrite(bitcode.bytes, bitcode.size, 1, file);
  if (archive && (offset + bitcode.size) % 2) fputc('\n', file);
  fclose(file);
}

static void links(void) {
  Bitcode caller = relocatable("__device__ float f(float); extern \"C\" __global__ void k(float *x) { *x = f(*x); }");
  Bitcode callee = relocatable("__device__ float f(float x) { return expf(x); }");
  const hiprtcJITInputType BITCODE = HIPRTC_JIT_INPUT_LLVM_BITCODE;

  hiprtcLinkState state = start_link("link from memory", caller);
  SHOW(hiprtcLinkAddData(state, BITCODE, callee.bytes, callee.size, NULL, 0, NULL, NULL));
  finish_link(state);

  FILE *file = fopen("callee.bc", "wb");
  fwrite(callee.bytes, callee.size, 1, file);
  fclose(file);
  state = start_link("link from a file", caller);
  SHOW(hiprtcLinkAddFile(state, BITCODE, "callee.bc", 0, NULL, NULL));
  finish_link(state);

  for (int archive = 0; archive < 2; archive++) {
    write_packed("packed", callee, archive);
    state = start_link(archive ? "link an archive" : "link a bundle", caller);
    SHOW(hiprtcLinkAddFile(state, HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE + archive, "packed", 0, NULL, NULL));
    finish_link(state);
  }

  puts("link with options");
  hiprtcJIT_option keys[] = {HIPRTC_JIT_IR_TO_ISA_OPT_EXT, HIPRTC_JIT_IR_TO_ISA_OPT_COUNT_EXT, HIPRTC_JIT_MAX_REGISTERS};
  void *values[] = {LIST("-mllvm", "-amdgpu-scalarize-global-loads=false"), (void *)2, (void *)32};
  SHOW(hiprtcLinkCreate(3, keys, values, &state));
  hiprtcLinkAddData(state, BITCODE, caller.bytes, caller.size, "caller", 0, NULL, NULL);
  hiprtcLinkAddData(state, BITCODE, callee.bytes, callee.size, "callee", 0, NULL, NULL);
  finish_link(state);

  puts("link at -O1");
  SHOW(hiprtcLinkCreate(1, (hiprtcJIT_option[]){HIPRTC_JIT_OPTIMIZATION_LEVEL}, (void *[]){(void *)1}, &state));
  hiprtcLinkAddData(state, BITCODE, caller.bytes, caller.size, "caller", 0, NULL, NULL);
  hiprtcLinkAddData(state, BITCODE, callee.bytes, callee.size, "callee", 0, NULL, NULL);
  finish_link(state);

  finish_link(start_link("link with a function missing", caller));
  state = start_link("link with a function twice", callee);
  SHOW(hiprtcLinkAddData(state, BITCODE, callee.bytes, callee.size, "again", 0, NULL, NULL));
  finish_link(state);
  finish_link(start_link("link nonsense", (Bitcode){"nonsense", 8}));

  puts("link arguments");
  SHOW(hiprtcLinkCreate(0, NULL, NULL, NULL));
  SHOW(hiprtcLinkCreate(1, NULL, values, &state));
  SHOW(hiprtcLinkCreate(1, keys, NULL, &state));
  SHOW(hiprtcLinkCreate(1, keys, (void *[]){NULL}, &state));
  SHOW(hiprtcLinkCreate(1, (hiprtcJIT_option[]){HIPRTC_JIT_ERROR_LOG_BUFFER}, (void *[]){NULL}, &state));
  SHOW(hiprtcLinkCreate(0, NULL, NULL, &state));
  SHOW(hiprtcLinkAddData(state, BITCODE, NULL, 1, "a", 0, NULL, NULL));
  SHOW(hiprtcLinkAddData(state, BITCODE, caller.bytes, 0, "a", 0, NULL, NULL));
  SHOW(hiprtcLinkAddData(state, HIPRTC_JIT_INPUT_CUBIN, caller.bytes, caller.size, "a", 0, NULL, NULL));
  SHOW(hiprtcLinkAddData(state, HIPRTC_JIT_INPUT_NVVM, caller.bytes, caller.size, "a", 0, NULL, NULL));
  SHOW(hiprtcLinkAddData(state, 50, caller.bytes, caller.size, "a", 0, NULL, NULL));
  SHOW(hiprtcLinkAddData(NULL, BITCODE, caller.bytes, caller.size, "a", 0, NULL, NULL));
  SHOW(hiprtcLinkAddFile(state, HIPRTC_JIT_INPUT_PTX, "callee.bc", 0, NULL, NULL));
  SHOW(hiprtcLinkAddFile(state, BITCODE, "absent.bc", 0, NULL, NULL));
  SHOW(hiprtcLinkAddFile(NULL, BITCODE, "callee.bc", 0, NULL, NULL));
  void *code;
  size_t size;
  SHOW(hiprtcLinkComplete(state, NULL, &size));
  SHOW(hiprtcLinkComplete(state, &code, NULL));
  SHOW(hiprtcLinkComplete(NULL, &code, &size));
  finish_link(state);
  SHOW(hiprtcLinkDestroy(NULL));
  SHOW(hiprtcLinkDestroy(state));
  free(caller.bytes);
  free(callee.bytes);
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  constants();
  arguments();
  options();
  sources();
  names("names", LIST(ARCH), LIST("n::scale<float, 2>", "&n::scale<int,3>", "plain", "&counter", "table"));
  names("names in bitcode", LIST(ARCH, "-fgpu-rdc"), LIST("n::scale<float, 2>", "plain"));
  hiprtcProgram program = create("a name that is not there", SAXPY);
  hiprtcAddNameExpression(program, "absent");
  finish(program, LIST(ARCH), "absent");
  links();
}
