// Makes one OpenCL call on an offline device and saves the program's binary.
//   client TARGET build|compile|link OPTIONS OUTPUT INPUT...
// An input whose name ends in .cl is source, and any other is a binary. Prints the kernels' names.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OFFLINE_DEVICES_AMD = 0x403F, MAX_DEVICES = 512, MAX_INPUTS = 16, MAX_FILE = 64 << 20 };

static unsigned char buffer[MAX_FILE];

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "client: %s failed\n", what);
  exit(1);
}

static cl_context open_offline(const char *target, cl_device_id *device) {
  cl_platform_id platform;
  require(!clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  cl_context_properties offline[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                     OFFLINE_DEVICES_AMD, 1, 0};
  cl_context all = clCreateContextFromType(offline, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_device_id devices[MAX_DEVICES];
  size_t size = 0;
  clGetContextInfo(all, CL_CONTEXT_DEVICES, sizeof devices, devices, &size);
  for (*device = NULL; size && !*device;) {
    size -= sizeof *devices;
    cl_device_id candidate = devices[size / sizeof *devices];
    clGetDeviceInfo(candidate, CL_DEVICE_NAME, sizeof buffer, buffer, NULL);
    if (!strcmp((char *)buffer, target)) *device = candidate;
  }
  require(*device != NULL, "finding the offline device");
  return clCreateContext(offline, 1, device, NULL, NULL, NULL);
}

static cl_program load(cl_context context, cl_device_id device, const char *path) {
  FILE *file = fopen(path, "rb");
  require(file != NULL, path);
  size_t size = fread(buffer, 1, sizeof buffer, file);
  fclose(file);
  const char *extension = strrchr(path, '.'), *text = (char *)buffer;
  const unsigned char *bytes = buffer;
  cl_int status;
  cl_program program =
      extension && !strcmp(extension, ".cl")
          ? clCreateProgramWithSource(context, 1, &text, &size, &status)
          : clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
  require(!status, path);
  return program;
}

int main(int argc, char **argv) {
  int count = argc - 5;
  require(count > 0 && count <= MAX_INPUTS, "reading the arguments");
  const char *call = argv[2], *options = argv[3];
  cl_device_id device;
  cl_context context = open_offline(argv[1], &device);
  cl_program inputs[MAX_INPUTS];
  for (int i = 0; i < count; i++) inputs[i] = load(context, device, argv[5 + i]);

  cl_program program = inputs[0];
  cl_int status;
  if (!strcmp(call, "build"))
    status = clBuildProgram(program, 1, &device, options, NULL, NULL);
  else if (!strcmp(call, "compile"))
    status = clCompileProgram(program, 1, &device, options, 0, NULL, NULL, NULL, NULL);
  else
    program = clLinkProgram(context, 1, &device, options, count, inputs, NULL, NULL, &status);
  require(!status, call);

  size_t size;
  unsigned char *bytes = buffer;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  require(size <= sizeof buffer, "fitting the binary");
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
  FILE *output = fopen(argv[4], "wb");
  require(output && fwrite(bytes, 1, size, output) == size && !fclose(output), argv[4]);
  // AMD's runtime crashes when a compiled object is asked for its kernels.
  if (strcmp(call, "compile") &&
      !clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof buffer, buffer, NULL))
    printf("%s", buffer);
  return 0;
}
