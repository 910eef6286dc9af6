// Times OpenCL calls on the first device. Run it in this folder, which has its kernels.
// Prints a name and the least nanoseconds for each.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OK(call) ((call) ? fprintf(stderr, "%s failed\n", #call), exit(1) : (void)0)

enum { LARGE = 256 << 20 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel eight, say;
static cl_mem small, large[2];
static char *host;
static size_t lines, binary_size;
static unsigned char *binary;

// Callgrind counts this function by its name.
__attribute__((noinline)) static void counted_launch(void) {
  size_t size = 64;
  OK(clEnqueueNDRangeKernel(queue, eight, 1, NULL, &size, &size, 0, NULL, NULL));
}

static void launch_with_event(void) {
  size_t size = 64;
  cl_event event;
  OK(clEnqueueNDRangeKernel(queue, eight, 1, NULL, &size, &size, 0, NULL, &event));
  OK(clReleaseEvent(event));
}

static void launch_and_finish(void) { counted_launch(), OK(clFinish(queue)); }

static void set_eight_arguments(void) {
  cl_long zero = 0;
  for (int i = 0; i < 4; i++) OK(clSetKernelArg(eight, i, sizeof small, &small));
  for (int i = 4; i < 8; i++) OK(clSetKernelArg(eight, i, i == 6 ? 8 : 4, &zero));
}

static void create_4_KiB(void) {
  OK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4096, host, NULL)));
}

static void read_4_bytes(void) { OK(clEnqueueReadBuffer(queue, small, 1, 0, 4, host, 0, NULL, NULL)); }

static void write_256_MiB(void) {
  OK(clEnqueueWriteBuffer(queue, large[0], 1, 0, LARGE, host, 0, NULL, NULL));
}

static void copy_256_MiB(void) {
  OK(clEnqueueCopyBuffer(queue, large[0], large[1], 0, 0, LARGE, 0, NULL, NULL) | clFinish(queue));
}

static void fill_256_MiB(void) {
  OK(clEnqueueFillBuffer(queue, large[0], "fill", 4, 0, LARGE, 0, NULL, NULL) | clFinish(queue));
}

static void print(void) {
  size_t group = 100;
  OK(clEnqueueNDRangeKernel(queue, say, 1, NULL, &lines, &group, 0, NULL, NULL) | clFinish(queue));
}

// Builds a file once as it is, or `copies` times with `eight` numbered.
static cl_program build(const char *file, int copies) {
  char text[1 << 14], *end = text;
  const char *source = text;
  for (int n = 0; n < copies; n++)
    end += sprintf(end, "#define eight eight%d\n#include \"%s\"\n#undef eight\n", n, file);
  if (!copies) sprintf(text, "#include \"%s\"\n", file);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "-I.", NULL, NULL));
  return program;
}

static void store(int kernels) {
  cl_program program = build("eight.cl", kernels);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary_size, &binary_size, NULL));
  binary = realloc(binary, binary_size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
}

static void load(void) {
  cl_kernel kernels[100];
  cl_uint count;
  const unsigned char *bytes = binary;
  cl_program program = clCreateProgramWithBinary(context, 1, &device, &binary_size, &bytes, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  OK(clCreateKernelsInProgram(program, 100, kernels, &count));
  while (count) OK(clReleaseKernel(kernels[--count]));
  OK(clReleaseProgram(program));
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static void report(const char *name, void (*call)(void), int count) {
  double least = 1e18;
  for (int batch = 0; batch < 100; batch++) {
    double start = now();
    for (int i = 0; i < count; i++) call();
    double each = (now() - start) / count;
    if (each < least) least = each;
    OK(clFinish(queue));
  }
  fprintf(stderr, "%s %.0f\n", name, least);
}
#define REPORT(call, count) report(#call, call, count)

static void report_printing(void) {
  cl_program program = build("say.cl", 0);
  say = clCreateKernel(program, "say", NULL);
  lines = 1000, report("print_1000_lines", print, 1);
  lines = 10000, report("print_10000_lines", print, 1);
  say = clCreateKernel(program, "say_fields", NULL), report("print_10000_lines_of_five_fields", print, 1);
  say = clCreateKernel(program, "say_word", NULL), report("print_10000_lines_of_one_word", print, 1);
}

int main(int argc, char **argv) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  eight = clCreateKernel(build("eight.cl", 0), "eight", NULL);
  if (argc > 1 && !strcmp(argv[1], "--only-print")) return report_printing(), 0;
  small = clCreateBuffer(context, 0, 256, NULL, NULL);
  set_eight_arguments();
  report("launch", counted_launch, 1000);
  if (argc > 1 && !strcmp(argv[1], "--only-launch")) return 0;

  host = memset(malloc(LARGE), 1, LARGE);
  for (int i = 0; i < 2; i++) large[i] = clCreateBuffer(context, 0, LARGE, NULL, NULL);
  REPORT(launch_with_event, 1000);
  REPORT(launch_and_finish, 200);
  REPORT(set_eight_arguments, 1000);
  REPORT(create_4_KiB, 1000);
  REPORT(read_4_bytes, 200);
  REPORT(write_256_MiB, 1);
  REPORT(copy_256_MiB, 1);
  REPORT(fill_256_MiB, 1);
  store(1), report("load_1_kernels", load, 5);
  store(100), report("load_100_kernels", load, 5);
}
