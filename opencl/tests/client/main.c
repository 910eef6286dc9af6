#include "client.h"
#include <dlfcn.h>

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
char message[4096];

static struct {
  cl_int (*release)(void *);
  void *object;
} owned[4096];
static size_t owned_count;

void expect_at(const char *file, int line, const char *text, long long wanted, long long got) {
  if (wanted == got) return;
  fprintf(stderr, "%s:%d: %s is %lld, not %lld\n%s\n", file, line, text, got, wanted, message);
  fflush(NULL);
  _exit(1);
}

void *own(cl_int (*release)(void *), void *object) {
  CHECK(owned_count < sizeof owned / sizeof *owned);
  owned[owned_count].release = release;
  return owned[owned_count++].object = object;
}

cl_program program_of(const char *source) {
  return OWN(clReleaseProgram, MAKE(clCreateProgramWithSource, context, 1, &source, NULL));
}

cl_program built(const char *source, const char *options) {
  cl_program program = program_of(source);
  cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
  fputs(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), stderr);
  OK(status);
  return program;
}

cl_kernel kernel_in(cl_program program, const char *name) {
  return OWN(clReleaseKernel, MAKE(clCreateKernel, program, name));
}

cl_mem buffer_of(size_t size, const void *content) {
  cl_mem_flags flags = content ? CL_MEM_COPY_HOST_PTR : 0;
  return OWN(clReleaseMemObject, MAKE(clCreateBuffer, context, flags, size, (void *)content));
}

cl_command_queue queue_with(cl_queue_properties flags) {
  cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, flags, 0};
  return OWN(clReleaseCommandQueue, MAKE(clCreateCommandQueueWithProperties, context, device, list));
}

void run(cl_kernel kernel, size_t items) {
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, ALONE));
}

cl_int first_int(cl_mem buffer) {
  cl_int value;
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, ALONE));
  return value;
}

static void remember(const char *text, const void *details, size_t size, void *data) {
  (void)details, (void)size;
  snprintf(data, sizeof message, "%s", text);
}

static void note_end(cl_context ended, void *flag) {
  (void)ended;
  *(atomic_int *)flag = 1;
}

int main(int argc, char **argv) {
  void (*run_case)(void) = argc == 2 ? (void (*)(void))dlsym(RTLD_DEFAULT, argv[1]) : NULL;
  CHECK(run_case);
  alarm(600);
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
  context = MAKE(clCreateContext, NULL, 1, &device, remember, message);
  static atomic_int has_ended;
  OK(clSetContextDestructorCallback(context, note_end, &has_ended));
  queue = queue_with(0);
  run_case();
  while (owned_count--) OK(owned[owned_count].release(owned[owned_count].object));
  OK(clReleaseContext(context));
  // Every object holds its context, so this shows that none has leaked.
  for (int tries = 0; !has_ended; tries++) CHECK(tries < 3000 && !usleep(10000));
  puts("done");
}
