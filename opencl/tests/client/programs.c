#include "client.h"
#include <CL/cl_icd.h>

#define TYPE(program) INFO(cl_uint, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE)
#define LOG(program) TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG)

static const char *ANSWER = "kernel void answer(global int *out) { *out = VALUE; }";

static cl_int result_of(cl_kernel kernel, size_t items) {
  cl_mem out = buffer_of(4, &(cl_int){0});
  SET(kernel, 0, out);
  run(kernel, items);
  return first_int(out);
}

// Makes a program from the stored form of another's first binary.
static cl_program reloaded(cl_program program, cl_int code) {
  size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const unsigned char *bytes = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
  cl_int status;
  program = MAKE_WITH(code, clCreateProgramWithBinary, context, 1, &device, &size, &bytes, &status);
  EXPECT(code, status);
  size /= 2;
  REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &size, &bytes, NULL);
  free((void *)bytes);
  return code ? NULL : OWN(clReleaseProgram, program);
}

static cl_program linked(const char *options, cl_uint count, const cl_program *inputs, cl_int code) {
  return OWN(clReleaseProgram,
             MAKE_WITH(code, clLinkProgram, context, 0, NULL, options, count, inputs, NULL, NULL));
}

static void never_called(cl_program program, void *data) { CHECK(!program && data); }

void every_stage_survives_being_stored(void) {
  cl_program header = program_of("int helper(int);\n#define VALUE helper(N)");
  cl_program user = program_of("#include \"a/b.h\"\nkernel void answer(global int *o) { *o = VALUE; }");
  cl_program helper = program_of("int helper(int n) { return n * 6; }");
  OK(clCompileProgram(user, 0, NULL, "-DN=7", 1, &header, (const char *[]){"a/b.h"}, NULL, NULL));
  OK(clCompileProgram(helper, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
  cl_context other = OWN(clReleaseContext, MAKE(clCreateContext, NULL, 1, &device, NULL, NULL));
  cl_program foreign = OWN(clReleaseProgram, MAKE(clCreateProgramWithSource, other, 1, &ANSWER, NULL));
  EXPECT(CL_INVALID_CONTEXT, clCompileProgram(user, 0, NULL, "", 1, &foreign, (const char *[]){"h"}, NULL, NULL));
  user = reloaded(user, CL_SUCCESS);
  EXPECT(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, TYPE(user));
  REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, user, "answer");
  cl_program library = reloaded(linked("-create-library", 1, &helper, CL_SUCCESS), CL_SUCCESS);
  EXPECT(CL_PROGRAM_BINARY_TYPE_LIBRARY, TYPE(library));
  cl_program whole = reloaded(linked("", 2, (cl_program[]){user, library}, CL_SUCCESS), CL_SUCCESS);
  OK(clBuildProgram(whole, 0, NULL, "", NULL, NULL));
  EXPECT(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, TYPE(whole));
  EXPECT(42, result_of(kernel_in(whole, "answer"), 1));

  cl_program twice = linked("", 2, (cl_program[]){helper, helper}, CL_LINK_PROGRAM_FAILURE);
  CHECK(strstr(LOG(twice), "helper"));
  REFUSED(CL_INVALID_LINKER_OPTIONS, clLinkProgram, context, 0, NULL, "-no", 1, &user, NULL, NULL);
  REFUSED(CL_INVALID_LINKER_OPTIONS, clLinkProgram, context, 0, NULL, "-no", 1, &user, never_called, NULL);
  REFUSED(CL_INVALID_OPERATION, clLinkProgram, context, 0, NULL, "", 1, &whole, NULL, NULL);
}

void spir_v_builds_with_its_specialization_constants(void) {
  FILE *assembler = popen(
      "echo 'OpCapability Addresses OpCapability Kernel OpMemoryModel Physical64 OpenCL"
      " OpEntryPoint Kernel %main \"answer\" OpDecorate %value SpecId 7"
      " %void = OpTypeVoid %int = OpTypeInt 32 0 %pointer = OpTypePointer CrossWorkgroup %int"
      " %type = OpTypeFunction %void %pointer %value = OpSpecConstant %int 1"
      " %main = OpFunction %void None %type %out = OpFunctionParameter %pointer %start = OpLabel"
      " OpStore %out %value OpReturn OpFunctionEnd' | spirv-as --target-env spv1.2 -o - -", "r");
  char module[1024];
  size_t size = fread(module, 1, sizeof module, assembler);
  OK(pclose(assembler));
  cl_program program = OWN(clReleaseProgram, MAKE(clCreateProgramWithIL, context, module, size));
  EXPECT(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 8, 4, &(cl_int){5}));
  EXPECT(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 7, 8, &(cl_long){5}));
  OK(clSetProgramSpecializationConstant(program, 7, 4, &(cl_int){42}));
  // Headers are ignored, even bad ones.
  OK(clCompileProgram(program, 0, NULL, "", 1, NULL, NULL, NULL, NULL));
  OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  cl_kernel kernel = kernel_in(program, "answer");
  EXPECT(42, result_of(kernel, 1));
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(3), SIZES(2), ALONE));
  CHECK(!memcmp(module, TEXT(clGetProgramInfo, program, CL_PROGRAM_IL), size));

  program = OWN(clReleaseProgram, MAKE(clCreateProgramWithIL, context, module, size));
  OK(clBuildProgram(program, 0, NULL, "-cl-uniform-work-group-size", NULL, NULL));
  kernel = kernel_in(program, "answer");
  EXPECT(1, result_of(kernel, 1));
  EXPECT(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(3), SIZES(2), ALONE));
}

void failed_builds_say_why_and_can_be_retried(void) {
  cl_program program = program_of(ANSWER);
  EXPECT(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program, 0, NULL, "-cl-mad-enabel", NULL, NULL));
  CHECK(strstr(LOG(program), "-cl-mad-enable"));
  EXPECT(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "", NULL, NULL));
  CHECK(strstr(LOG(program), "program.cl:1:") && strstr(LOG(program), "VALUE"));
  EXPECT(CL_BUILD_ERROR, INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS));
  EXPECT(CL_BUILD_PROGRAM_FAILURE,
         clBuildProgram(program_of("#pragma clang __debug crash\n"), 0, NULL, "", NULL, NULL));
  OK(clBuildProgram(program, 0, NULL, "-DVALUE=3", NULL, NULL));
  EXPECT(3, result_of(kernel_in(program, "answer"), 1));
  EXPECT(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, "-DVALUE=4", NULL, NULL));
}

void sources_build_however_they_were_saved(void) {
  const char *parts[] = {"\xEF\xBB\xBF// caf\xE9\r\n#define VALUE \\\r\n 9\r\nignored", ANSWER};
  size_t lengths[] = {strlen(parts[0]) - strlen("ignored"), strlen(ANSWER) + 1};
  cl_program program = OWN(clReleaseProgram, MAKE(clCreateProgramWithSource, context, 2, parts, lengths));
  OK(clBuildProgram(program, 0, NULL, "-Werror", NULL, NULL));
  EXPECT(9, result_of(kernel_in(program, "answer"), 1));
  program = MAKE(clCreateProgramWithSource, context, 1, (const char *[]){"a\0b"}, SIZES(3));
  CHECK(!strcmp("ab", TEXT(clGetProgramInfo, OWN(clReleaseProgram, program), CL_PROGRAM_SOURCE)));
}

void only_kernels_from_source_have_attributes(void) {
  cl_program program = built("kernel __attribute__((reqd_work_group_size(4, 2, 1))) void k() {}", "");
  cl_kernel k = kernel_in(program, "k");
  CHECK(!strcmp("reqd_work_group_size(4,2,1)", TEXT(clGetKernelInfo, k, CL_KERNEL_ATTRIBUTES)));
  program = reloaded(program, CL_SUCCESS);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  k = kernel_in(program, "k");
  CHECK(!*TEXT(clGetKernelInfo, k, CL_KERNEL_ATTRIBUTES));
  EXPECT(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(queue, k, 1, NULL, SIZES(4), SIZES(4), ALONE));
  CHECK(strstr(message, "requires 4x2x1"));
}

void offline_devices_build_but_do_not_run(void) {
  cl_context_properties offline[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0x403F, 1, 0};
  cl_context all = MAKE(clCreateContextFromType, offline, CL_DEVICE_TYPE_ALL, NULL, NULL);
  OWN(clReleaseContext, all);
  cl_device_id listed[512], chosen[2] = {0};
  size_t size;
  OK(clGetContextInfo(all, CL_CONTEXT_DEVICES, sizeof listed, listed, &size));
  for (size_t i = 0; i < size / sizeof *listed; i++) {
    const char *name = TEXT(clGetDeviceInfo, listed[i], CL_DEVICE_NAME);
    if (!strcmp(name, "gfx803")) chosen[0] = listed[i];
    if (!strcmp(name, "gfx906:xnack-")) chosen[1] = listed[i];
  }
  CHECK(!INFO(cl_bool, clGetDeviceInfo, chosen[0], CL_DEVICE_AVAILABLE));
  REFUSED(CL_INVALID_DEVICE, clCreateCommandQueue, all, chosen[0], 0);
  cl_program program = OWN(clReleaseProgram, MAKE(clCreateProgramWithSource, all, 1, &ANSWER, NULL));
  OK(clBuildProgram(program, 2, chosen, "-DVALUE=1", NULL, NULL));
  cl_kernel kernel = kernel_in(program, "answer");
  for (int i = 0; i < 2; i++)
    EXPECT(64, INFO(size_t, clGetKernelWorkGroupInfo, kernel, chosen[i],
                    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
  cl_command_queue live = OWN(clReleaseCommandQueue, MAKE(clCreateCommandQueue, all, device, 0));
  EXPECT(CL_INVALID_PROGRAM_EXECUTABLE, clEnqueueTask(live, kernel, ALONE));

  const char *differing = "#ifdef __gfx803__\n#define T int\n#else\n#define T float\n#endif\n"
                          "kernel void odd(T t) {} kernel void same() {}";
  program = OWN(clReleaseProgram, MAKE(clCreateProgramWithSource, all, 1, &differing, NULL));
  OK(clBuildProgram(program, 2, chosen, "", NULL, NULL));
  REFUSED(CL_INVALID_KERNEL_DEFINITION, clCreateKernel, program, "odd");
  OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  CHECK(!strcmp("same", TEXT(clGetKernelInfo, OWN(clReleaseKernel, kernel), CL_KERNEL_FUNCTION_NAME)));

  REFUSED(CL_DEVICE_NOT_AVAILABLE, clCreateContext, NULL, 1, chosen, NULL, NULL);
  cl_context one = OWN(clReleaseContext, MAKE(clCreateContext, offline, 1, chosen, NULL, NULL));
  program = OWN(clReleaseProgram, MAKE(clCreateProgramWithSource, one, 1, &ANSWER, NULL));
  OK(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL));
  reloaded(program, CL_INVALID_BINARY);
}

void launches_are_checked_whether_or_not_they_wait(void) {
  const char *source = SOURCE(kernel void k(global int *out, local int *area, int3 v) {
    area[get_local_id(0)] = v.z;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out, area[0] + get_global_offset(0));
  });
  cl_kernel k = kernel_in(built(source, ""), "k");
  cl_mem out = buffer_of(4, &(cl_int){0});
  SET(k, 0, out);
  EXPECT(CL_INVALID_KERNEL_ARGS, clEnqueueTask(queue, k, ALONE));
  EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(k, 2, 12, &(cl_int3){0}));
  EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(k, 0, sizeof queue, &queue));
  SET(k, 2, ((cl_int3){{0, 0, 5}}));
  cl_event gate = OWN(clReleaseEvent, MAKE(clCreateUserEvent, context));
  for (int waits = 0; waits < 2; waits++) {
#define LAUNCH(...) clEnqueueNDRangeKernel(queue, k, __VA_ARGS__, waits, waits ? &gate : NULL, NULL)
    OK(clSetKernelArg(k, 1, 1 << 20, NULL));
    EXPECT(CL_OUT_OF_RESOURCES, LAUNCH(1, NULL, SIZES(8), NULL));
    OK(clSetKernelArg(k, 1, 1024, NULL));
    EXPECT(CL_INVALID_WORK_DIMENSION, LAUNCH(4, NULL, SIZES(1, 1, 1, 1), NULL));
    EXPECT(CL_INVALID_GLOBAL_WORK_SIZE, LAUNCH(1, NULL, SIZES(1ul << 32), NULL));
    EXPECT(CL_INVALID_GLOBAL_OFFSET, LAUNCH(1, SIZES(-1), SIZES(8), NULL));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, LAUNCH(1, NULL, SIZES(10), SIZES(4)));
    EXPECT(CL_INVALID_WORK_GROUP_SIZE, LAUNCH(2, NULL, SIZES(32, 32), SIZES(32, 32)));
    CHECK(strstr(message, "1024") && strstr(message, "256"));
    OK(LAUNCH(2, NULL, SIZES(8, 0), NULL));
    OK(LAUNCH(1, SIZES(100), SIZES(8), SIZES(4)));
  }
  cl_kernel clone = OWN(clReleaseKernel, MAKE(clCloneKernel, k));
  SET(k, 2, ((cl_int3){{0, 0, 999}}));
  run(clone, 1);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(2 * 8 * 105 + 5, first_int(out));
  EXPECT(1024, INFO(cl_ulong, clGetKernelWorkGroupInfo, k, NULL, CL_KERNEL_LOCAL_MEM_SIZE));
}

void kernels_share_their_programs_variables(void) {
  const char *source = SOURCE(
      global int total = 10;
      kernel void add(global int *out) { *out = total += 5; }
      kernel void show(global int *out) { *out = total; });
  cl_program program = built(source, "-cl-std=CL2.0");
  EXPECT(4, INFO(size_t, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE));
  EXPECT(15, result_of(kernel_in(program, "add"), 1));
  EXPECT(15, result_of(kernel_in(program, "show"), 1));
  EXPECT(10, result_of(kernel_in(built(source, "-cl-std=CL2.0"), "show"), 1));
}

void printf_is_flushed_by_a_wait(void) {
  const char *source = SOURCE(kernel void say(int n) { printf("%d %v2hlf %s\n", n, (float2)(1.5f, n), "ok"); });
  cl_kernel say = kernel_in(built(source, ""), "say");
  int saved = dup(1);
  FILE *capture = tmpfile();
  dup2(fileno(capture), 1);
  cl_event event;
  SET(say, 0, 1), run(say, 1), SET(say, 0, 2);
  OK(clEnqueueTask(queue, say, 0, NULL, &event));
  OK(clWaitForEvents(1, &event) | clReleaseEvent(event));
  dup2(saved, 1);
  char text[128] = "";
  CHECK(pread(fileno(capture), text, sizeof text - 1, 0) > 0 && !fclose(capture));
  CHECK(!strcmp(text, "1 1.500000,1.000000 ok\n2 1.500000,2.000000 ok\n"));
}

void parents_enqueue_children(void) {
  const char *source = SOURCE(kernel void parent(global int *out, queue_t given) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(100), ^{ atomic_add(out, 1); });
    enqueue_kernel(given, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3), ^{ atomic_add(out, 1000); });
  });
  cl_program program = built(source, "-cl-std=CL2.0");
  CHECK(!strcmp("parent", TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES)));
  cl_queue_properties flags =
      CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl_command_queue on_device = queue_with(flags);
  EXPECT(on_device, queue_with(flags));
  EXPECT(on_device, INFO(cl_command_queue, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE_DEFAULT));
  EXPECT(CL_INVALID_COMMAND_QUEUE, clFinish(on_device));
  cl_kernel parent = kernel_in(program, "parent");
  EXPECT(CL_INVALID_DEVICE_QUEUE, clSetKernelArg(parent, 1, sizeof queue, &queue));
  SET(parent, 1, on_device);
  EXPECT(6200, result_of(parent, 2));
}

void sub_groups_are_as_reported(void) {
  const char *source = SOURCE(kernel void k(global int *out) {
    int in_group = work_group_reduce_add(1), in_wave = sub_group_reduce_add(1);
    atomic_max(out, in_group * 10000 + get_num_sub_groups() * 100 + in_wave);
  });
  cl_kernel k = kernel_in(built(source, "-cl-std=CL3.0"), "k");
#define ASK(name, input) INFO(size_t, clGetKernelSubGroupInfo, k, NULL, name, sizeof(size_t), SIZES(input))
  size_t size = ASK(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 200);
  size_t count = ASK(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 200);
  EXPECT(3 * size, ASK(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3));
  EXPECT(0, ASK(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 99));
  cl_mem out = buffer_of(4, &(cl_int){0});
  SET(k, 0, out);
  OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, SIZES(200), SIZES(200), ALONE));
  EXPECT(2000000 + count * 100 + size, first_int(out));
}

void programs_see_what_the_device_reports(void) {
  char source[16384] = "#if defined cl_khr_mipmap_image || defined cl_khr_gl_sharing\n#error\n#endif\n";
  cl_device_info lists[] = {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES};
  for (int list = 0; list < 2; list++) {
    cl_name_version names[64];
    size_t size;
    OK(clGetDeviceInfo(device, lists[list], sizeof names, names, &size));
    CHECK(size > 10 * sizeof *names);
    for (size_t i = 0; i < size / sizeof *names; i++)
      if (strcmp(names[i].name, "cl_khr_il_program"))
        sprintf(strchr(source, 0), "#ifndef %s\n#error %s\n#endif\n", names[i].name, names[i].name);
  }
  built(source, "-cl-std=CL3.0");
}

void the_platform_has_the_extensions_that_all_devices_have(void) {
  const char *listed = TEXT(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS);
  char *own = (char *)TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  for (char *name; (name = strsep(&own, " "));) EXPECT(!strstr(name, "image"), !!strstr(listed, name));
}

void absent_features_are_refused_not_null(void) {
  const cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
  int missing = 0;
  for (size_t i = 0; i < sizeof *table / sizeof(void *); i++) missing += !((void *const *)table)[i];
  // Six for Direct3D 10, six for 11 and four for 9.
  EXPECT(16, missing);
  REFUSED(CL_INVALID_OPERATION, clCreateFromGLBuffer, context, 0, 1);
  EXPECT(CL_INVALID_OPERATION, clSetProgramReleaseCallback(program_of(ANSWER), NULL, NULL));
  EXPECT(CL_INVALID_VALUE, clCreateSubDevices(device, NULL, 0, NULL, NULL));
  REFUSED(CL_INVALID_VALUE, clCreateProgramWithIL, context, "not IL", 6);
}
