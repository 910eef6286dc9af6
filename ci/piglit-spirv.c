/* Preloaded into piglit's program tester, this makes each test's kernels come from SPIR-V.
 * A source that clang and llvm-spirv cannot turn into SPIR-V is skipped. */

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static cl_program from_spirv;

static _Noreturn void finish(const char *result, const char *why) {
    printf("%s\nPIGLIT: {\"result\": \"%s\" }\n", why, result);
    fflush(stdout);
    _exit(0);
}

/* Optimised code has instructions that the translator lacks, so the command also tries -O0. */
static const char TRANSLATE[] =
    "for level in $SPIRV_LEVELS; do"
    " clang-15 -target spir64 -Xclang -no-opaque-pointers -w -c -emit-llvm $level $SPIRV_OPTIONS"
    "  \"$SPIRV_STEM.cl\" -o \"$SPIRV_STEM.bc\" &&"
    " llvm-spirv-15 \"$SPIRV_STEM.bc\" -o \"$SPIRV_STEM.spv\" && exit;"
    " done; exit 1";

static FILE *open_file(const char *extension, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", getenv("SPIRV_STEM"), extension);
    FILE *file = fopen(path, mode);
    if (!file)
        finish("fail", path);
    return file;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data) {
    static char buffer[16 << 20];
    snprintf(buffer, sizeof buffer, "%s/%d", getenv("SPIRV_FOLDER"), getpid());
    setenv("SPIRV_STEM", buffer, 1);
    setenv("SPIRV_OPTIONS", options ? options : "", 1);

    cl_context context;
    if (REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, sizeof buffer, buffer, NULL) ||
        REAL(clGetProgramInfo)(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL))
        finish("fail", "error: the program has no source");
    FILE *file = open_file("cl", "w");
    fputs(buffer, file);
    fclose(file);
    if (system(TRANSLATE) != 0)
        finish("skip", "error: clang and llvm-spirv cannot translate this");

    file = open_file("spv", "r");
    size_t size = fread(buffer, 1, sizeof buffer, file);
    fclose(file);
    from_spirv = REAL(clCreateProgramWithIL)(context, buffer, size, NULL);
    if (REAL(clBuildProgram)(from_spirv, count, devices, options, notify, data) == CL_SUCCESS)
        return CL_SUCCESS;
    REAL(clGetProgramBuildInfo)
    (from_spirv, devices[0], CL_PROGRAM_BUILD_LOG, sizeof buffer, buffer, NULL);
    finish("fail", buffer);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
    (void)program;
    return REAL(clCreateKernel)(from_spirv, name, error);
}
