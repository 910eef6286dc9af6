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

static cl_program from_source(Bytes source) {
  return clCreateProgramWithSource(context, 1, (const char **)&source.bytes, NULL, NULL);
}

static cl_program from_binary(Bytes binary) {
  const unsigned char *bytes = (unsigned char *)binary.bytes;
  return clCreateProgramWithBinary(context, 1, &device, &binary.size, &bytes, NULL, NULL);
}

// Releases the program.
static Bytes binary_of(cl_program program, cl_int status) {
  Bytes code = {NULL, 0};
  if (status == CL_SUCCESS) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof code.size, &code.size, NULL);
    code.bytes = malloc(code.size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof code.bytes, &code.bytes, NULL);
  }
  clReleaseProgram(program);
  return code;
}

Bytes build(Bytes source, const char *options) {
  cl_program program = from_source(source);
  return binary_of(program, clBuildProgram(program, 1, &device, options, NULL, NULL));
}

Bytes compile(Bytes source, const char *options) {
  cl_program program = from_source(source);
  return binary_of(program, clCompileProgram(program, 1, &device, options, 0, NULL, NULL, NULL, NULL));
}

Bytes link_object(Bytes object, const char *options) {
  cl_int status;
  cl_program input = from_binary(object);
  cl_program program = clLinkProgram(context, 1, &device, options, 1, &input, NULL, NULL, &status);
  clReleaseProgram(input);
  return binary_of(program, status);
}
