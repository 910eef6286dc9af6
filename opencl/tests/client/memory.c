#include "client.h"

enum { SIZE = 512 };

static cl_mem ramp(unsigned char *bytes) {
  for (int i = 0; i < SIZE; i++) bytes[i] = i * 7 + i / 256;
  return buffer_of(SIZE, bytes);
}

static void expect_content(cl_mem buffer, const unsigned char *wanted) {
  unsigned char got[SIZE];
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, got, ALONE));
  for (int i = 0; i < SIZE; i++) EXPECT(wanted[i], got[i]);
}

static cl_mem part_of(cl_mem whole, cl_mem_flags flags, size_t origin, size_t size, cl_int code) {
  cl_buffer_region region = {origin, size};
  cl_mem part = MAKE_WITH(code, clCreateSubBuffer, whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  return code ? part : OWN(clReleaseMemObject, part);
}

void rectangles_move_only_their_bytes(void) {
  unsigned char model[SIZE], host[SIZE] = {0};
  cl_mem buffer = ramp(model);
  size_t *box = SIZES(3, 4, 2);
  OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, SIZES(1, 2, 1), SIZES(2, 0, 1), box, 16, 128,
                             5, 25, host, ALONE));
  OK(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, SIZES(400, 0, 0), SIZES(2, 0, 1), box, 0, 0,
                              5, 25, host, ALONE));
  // The rows of the two boxes interleave without touching.
  OK(clEnqueueCopyBufferRect(queue, buffer, buffer, SIZES(1, 2, 1), SIZES(4, 2, 1), box, 16, 128,
                             16, 128, ALONE));
  for (int z = 0; z < 2; z++)
    for (int y = 0; y < 4; y++)
      for (int x = 0; x < 3; x++) {
        int from = 1 + x + (2 + y) * 16 + (1 + z) * 128;
        EXPECT(model[from], host[2 + x + y * 5 + (1 + z) * 25]);
        model[400 + x + y * 3 + z * 12] = model[from + 3] = model[from];
      }
  expect_content(buffer, model);
  EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBufferRect(queue, buffer, buffer, SIZES(1, 2, 1),
                                                      SIZES(3, 5, 0), box, 16, 128, 16, 128, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, SIZES(0, -1, 0),
                                                   SIZES(0, 0, 0), box, 16, 128, 0, 0, host, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, SIZES(0, 0, 0),
                                                   SIZES(0, 0, 0), box, 2, 0, 0, 0, host, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueCopyBufferRect(queue, buffer, buffer, SIZES(0, 0, 0),
                                                   SIZES(8, 0, 0), box, 16, 128, 16, 64, ALONE));
}

void sub_buffers_share_their_parents_bytes(void) {
  unsigned char model[SIZE];
  cl_mem whole = ramp(model), part = part_of(whole, CL_MEM_HOST_READ_ONLY, 128, 256, CL_SUCCESS);
  OK(clEnqueueFillBuffer(queue, part, "ab", 2, 4, 6, ALONE));
  memcpy(model + 132, "ababab", 6);
  expect_content(whole, model);
  EXPECT(128, INFO(size_t, clGetMemObjectInfo, part, CL_MEM_OFFSET));
  EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, whole, part, 130, 0, 4, ALONE));
  EXPECT(CL_INVALID_OPERATION, clEnqueueWriteBuffer(queue, part, CL_TRUE, 0, 4, model, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, part, CL_TRUE, 1, 256, model, ALONE));
  OK(clEnqueueReadBuffer(queue, part, CL_TRUE, 256, 0, model, ALONE));
  OK(clEnqueueCopyBuffer(queue, whole, whole, 8, 8, 0, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, part, CL_TRUE, 257, 0, model, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, part, "abc", 3, 0, 6, ALONE));
  part_of(whole, 0, 4, 4, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  part_of(whole, 0, 128, -1, CL_INVALID_VALUE);
  part_of(whole, 0, 128, 0, CL_INVALID_BUFFER_SIZE);
  part_of(part, 0, 0, 4, CL_INVALID_MEM_OBJECT);
  cl_mem constant = OWN(clReleaseMemObject, MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY, 4, NULL));
  part_of(constant, CL_MEM_READ_WRITE, 0, 4, CL_INVALID_VALUE);
}

static cl_kernel doubler(void) {
  const char *source = SOURCE(kernel void twice(global int *p) { p[get_global_id(0)] *= 2; });
  return kernel_in(built(source, ""), "twice");
}

void maps_show_and_take_changes(void) {
  cl_kernel twice = doubler();
  cl_mem_flags kinds[] = {CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR,
                          CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
  for (int kind = 0; kind < 3; kind++) {
    cl_int host[64] = {[33] = 5, [34] = 6};
    cl_mem whole = OWN(clReleaseMemObject, MAKE(clCreateBuffer, context, kinds[kind], 256, host));
    cl_mem part = part_of(whole, 0, 128, 128, CL_SUCCESS);
    SET(twice, 0, whole);
    run(twice, 64);
    cl_int *seen = MAKE(clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_WRITE, 4, 8, ALONE);
    EXPECT(kind == 0, seen == host + 33);
    CHECK(seen[0] == 10 && seen[1] == 12);
    seen[1] = 50;
    REFUSED(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_WRITE, 0, 5, ALONE);
    EXPECT(1, INFO(cl_uint, clGetMemObjectInfo, part, CL_MEM_MAP_COUNT));
    OK(clEnqueueUnmapMemObject(queue, part, seen, ALONE));
    EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, part, seen, ALONE));
    run(twice, 64);
    cl_int got[2];
    OK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 132, 8, got, ALONE));
    CHECK(got[0] == 20 && got[1] == 100);
  }
}

void related_objects_cannot_be_mapped_twice_for_writing(void) {
  cl_mem whole = buffer_of(SIZE, NULL), part = part_of(whole, 0, 256, 128, CL_SUCCESS);
  EXPECT(0, INFO(cl_mem_flags, clGetMemObjectInfo, part, CL_MEM_FLAGS));
  void *first = MAKE(clEnqueueMapBuffer, queue, whole, CL_TRUE, CL_MAP_WRITE, 0, 260, ALONE);
  REFUSED(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_WRITE, 3, 4, ALONE);
  REFUSED(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_WRITE, 4, 4, 1, NULL, NULL);
  EXPECT(0, INFO(cl_uint, clGetMemObjectInfo, part, CL_MEM_MAP_COUNT));
  void *second = MAKE(clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_WRITE, 4, 4, ALONE);
  EXPECT(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, whole, second, ALONE));
  OK(clEnqueueUnmapMemObject(queue, part, second, ALONE));
  OK(clEnqueueUnmapMemObject(queue, whole, first, ALONE));
}

static atomic_int deletions;

static void note_deletion(cl_mem memory, void *digit) {
  (void)memory;
  deletions = deletions * 10 + *(char *)digit - '0';
}

void commands_keep_released_buffers(void) {
  cl_kernel twice = doubler();
  cl_mem doomed = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4, &(cl_int){21});
  cl_mem result = buffer_of(4, NULL);
  OK(clSetMemObjectDestructorCallback(doomed, note_deletion, "1"));
  OK(clSetMemObjectDestructorCallback(doomed, note_deletion, "2"));
  cl_event gate = OWN(clReleaseEvent, MAKE(clCreateUserEvent, context));
  SET(twice, 0, doomed);
  OK(clEnqueueTask(queue, twice, 1, &gate, NULL));
  OK(clEnqueueCopyBuffer(queue, doomed, result, 0, 0, 4, ALONE));
  OK(clReleaseMemObject(doomed));
  EXPECT(CL_INVALID_MEM_OBJECT, clReleaseMemObject(doomed));
  EXPECT(0, deletions);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(42, first_int(result));
  EXPECT(21, deletions);
  EXPECT(CL_INVALID_KERNEL_ARGS, clEnqueueTask(queue, twice, ALONE));
}

void destructors_wait_for_running_kernels(void) {
  const char *source = SOURCE(kernel void spin(global atomic_int *flag) {
    while (!atomic_load_explicit(flag, memory_order_acquire, memory_scope_all_svm_devices)) {}
  });
  cl_kernel spin = kernel_in(built(source, "-cl-std=CL2.0"), "spin");
  atomic_int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0);
  *flag = 0;
  cl_mem doomed = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, flag);
  SET(spin, 0, doomed);
  run(spin, 1);
  OK(clSetMemObjectDestructorCallback(doomed, note_deletion, "1"));
  OK(clReleaseMemObject(doomed));
  usleep(20000);
  EXPECT(0, deletions);
  *flag = 1;
  while (!deletions) usleep(1000);
  clSVMFree(context, flag);
}

void kernels_follow_pointers_in_shared_virtual_memory(void) {
  typedef struct Node { struct Node *next; cl_long value; } Node;
  const char *source = SOURCE(
      typedef struct Node { global struct Node *next; long value; } Node;
      kernel void sum(global Node *node, global int *total) {
        for (*total = 0; node; node = node->next) *total += node->value;
      });
  cl_kernel sum = kernel_in(built(source, "-cl-std=CL2.0"), "sum");
  Node *nodes = clSVMAlloc(context, CL_MEM_READ_WRITE, 3 * sizeof *nodes, 0);
  Node *tail = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *tail, 256);
  CHECK(nodes && tail && !clSVMAlloc(context, 0, 8, 3) && !clSVMAlloc(context, 0, 0, 0));
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, tail, &(Node){NULL, 100}, sizeof *tail, ALONE));
  OK(clEnqueueSVMMemFill(queue, nodes, &(Node){tail, 20}, sizeof *nodes, 3 * sizeof *nodes, ALONE));
  OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, nodes, 3 * sizeof *nodes, ALONE));
  nodes[1] = (Node){nodes + 2, 3};
  OK(clEnqueueSVMUnmap(queue, nodes, ALONE));
  cl_mem total = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, nodes);
  CHECK(INFO(cl_bool, clGetMemObjectInfo, total, CL_MEM_USES_SVM_POINTER));
  OK(clSetKernelArgSVMPointer(sum, 0, nodes + 1));
  OK(clSetKernelExecInfo(sum, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof tail, &tail));
  SET(sum, 1, total);
  OK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){nodes}, NULL, 0, ALONE));
  run(sum, 1);
  EXPECT(123, first_int(total));
  EXPECT(123, *(cl_int *)nodes);
  EXPECT(CL_INVALID_VALUE, clEnqueueSVMMemcpy(queue, CL_TRUE, tail, nodes, 17, ALONE));
  REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 17, tail);
  static cl_short own[3000];
  OK(clEnqueueSVMMemFill(queue, own, &(cl_short){258}, 2, sizeof own - 2, ALONE));
  OK(clFinish(queue));
  for (int i = 0; i < 3000; i++) EXPECT(i < 2999 ? 258 : 0, own[i]);
  OK(clReleaseMemObject(total));
  OK(clEnqueueSVMFree(queue, 1, (void *[]){tail}, NULL, NULL, ALONE));
  OK(clFinish(queue));
  clSVMFree(context, nodes);
}

void pipes_carry_packets_between_kernels(void) {
  const char *source = SOURCE(
      kernel void put(write_only pipe int p) { int n = get_global_id(0); write_pipe(p, &n); }
      kernel void take(read_only pipe int p, global int *sum) {
        int n;
        atomic_add(sum, read_pipe(p, &n) ? 1000000 : n);
      });
  cl_program program = built(source, "-cl-std=CL2.0");
  cl_kernel put = kernel_in(program, "put"), take = kernel_in(program, "take");
  cl_mem pipe = OWN(clReleaseMemObject, MAKE(clCreatePipe, context, 0, 4, 128, NULL));
  cl_mem sum = buffer_of(4, &(cl_int){0});
  EXPECT(128, INFO(cl_uint, clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS));
  EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(put, 0, sizeof sum, &sum));
  SET(put, 0, pipe), SET(take, 0, pipe), SET(take, 1, sum);
  run(put, 100), run(take, 102);
  EXPECT(2000000 + 4950, first_int(sum));
  REFUSED(CL_INVALID_PIPE_SIZE, clCreatePipe, context, 0, 0, 1, NULL);
}
