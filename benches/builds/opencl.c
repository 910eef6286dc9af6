// Builds on the first OpenCL platform, for one of AMD's offline devices.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timer.h"

enum { OFFLINE_DEVICES_AMD = 0x403F, MOST_DEVICES = 512 };

static cl_context context;
static cl_device_id device;

void open_compiler(const char *target) {
  cl_platform_id platform = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                        OFFLINE_DEVICES_AMD, 1, 0};
  cl_context all = clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
  cl_device_id devices[MOST_DEVICES];
  size_t bytes = 0;
  if (all) clGetContextInfo(all, CL_CONTEXT_DEVICES, sizeof devices, devices, &bytes);
  for (size_t i = 0; i < bytes / sizeof *devices; i++) {
    char name[256] = "";
    clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL);
    if (!strcmp(name, target)) device = devices[i];
  }
  if (!device) fprintf(stderr, "no offline device %s\n", target), exit(2);
  context = clCreateContext(properties, 1, &device, NULL, NULL, NULL);
}

Code build(const char *source, const char *options) {
  Code code = {NULL, 0};
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, options, NULL, NULL) == CL_SUCCESS) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof code.size, &code.size, NULL);
    code.bytes = malloc(code.size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code.bytes, &code.bytes, NULL);
  }
  clReleaseProgram(program);
  return code;
}
