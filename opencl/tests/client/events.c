#include "client.h"

static cl_mem counter;

// Appends a decimal digit to the counter, so that its value shows the order of launches.
static void append(cl_command_queue on, cl_int digit, cl_event after, cl_event *event) {
  static cl_kernel kernel;
  if (!kernel) {
    const char *source = SOURCE(kernel void append(global int *n, int d) { *n = *n * 10 + d; });
    kernel = kernel_in(built(source, ""), "append");
    counter = buffer_of(4, &(cl_int){0});
    SET(kernel, 0, counter);
  }
  SET(kernel, 1, digit);
  OK(clEnqueueTask(on, kernel, after != NULL, after ? &after : NULL, event));
  if (event) OWN(clReleaseEvent, *event);
}

static cl_event user_event(void) { return OWN(clReleaseEvent, MAKE(clCreateUserEvent, context)); }

void a_user_event_holds_commands_but_not_the_caller(void) {
  cl_event gate = user_event(), before, held;
  cl_int seen = -1;
  append(queue, 1, NULL, &before);
  append(queue, 2, gate, &held);
  OK(clEnqueueReadBuffer(queue, counter, CL_FALSE, 0, 4, &seen, ALONE));
  append(queue, 3, NULL, NULL);
  OK(clWaitForEvents(1, &before));
  usleep(20000);
  EXPECT(CL_QUEUED, STATUS(held));
  EXPECT(-1, seen);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(CL_INVALID_OPERATION, clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT(CL_INVALID_EVENT, clSetUserEventStatus(held, CL_COMPLETE));
  EXPECT(123, first_int(counter));
  EXPECT(12, seen);
  EXPECT(CL_COMPLETE, STATUS(held));
}

void a_failed_user_event_ends_only_its_dependents(void) {
  cl_event gate = user_event(), first, second;
  append(queue, 1, gate, &first);
  append(queue, 2, first, &second);
  append(queue, 3, NULL, NULL);
  OK(clSetUserEventStatus(gate, -7));
  EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &second));
  CHECK(STATUS(first) < 0);
  EXPECT(3, first_int(counter));
  cl_int seen;
  EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
         clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, 4, &seen, 1, &gate, NULL));
}

void queues_wait_for_each_other(void) {
  cl_command_queue both[] = {queue, queue_with(0)};
  cl_event gate = user_event(), last = gate;
  for (int digit = 1; digit <= 8; digit++) {
    append(both[digit % 2], digit, last, &last);
    if (digit == 4) OK(clSetUserEventStatus(gate, CL_COMPLETE));
  }
  EXPECT(12345678, first_int(counter));
}

static void open_gate(cl_event event, cl_int status, void *gate) {
  EXPECT(CL_COMPLETE, status);
  EXPECT(CL_COMPLETE, STATUS(event));
  append(queue, 3, NULL, NULL);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

static void add_status(cl_event event, cl_int status, void *sum) {
  (void)event;
  *(atomic_int *)sum += 1 << status;
}

void callbacks_come_unasked_and_may_enqueue(void) {
  cl_event gate = user_event(), first, second;
  static atomic_int statuses;
  append(queue, 1, NULL, &first);
  append(queue, 2, gate, &second);
  for (int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
    OK(clSetEventCallback(second, status, add_status, &statuses));
  EXPECT(CL_INVALID_VALUE, clSetEventCallback(second, CL_QUEUED, add_status, &statuses));
  OK(clSetEventCallback(first, CL_COMPLETE, open_gate, gate));
  while (statuses != 7) usleep(1000);
  EXPECT(123, first_int(counter));
}

void polling_sees_the_end(void) {
  cl_event kernel, marker;
  append(queue, 1, NULL, &kernel);
  OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
  while (STATUS(marker) != CL_COMPLETE) usleep(1000);
  EXPECT(CL_COMPLETE, STATUS(kernel));
  EXPECT(CL_COMMAND_MARKER, INFO(cl_command_type, clGetEventInfo, marker, CL_EVENT_COMMAND_TYPE));
  OK(clReleaseEvent(marker));
}

void a_released_queue_finishes_its_work(void) {
  cl_command_queue other = MAKE(clCreateCommandQueue, context, device, 0);
  cl_event gate = user_event(), last;
  append(other, 4, gate, NULL);
  append(other, 2, NULL, &last);
  OK(clReleaseCommandQueue(other));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &last));
  EXPECT(42, first_int(counter));
}

void profiled_times_are_in_order(void) {
  cl_command_queue timed = queue_with(CL_QUEUE_PROFILING_ENABLE);
  cl_event events[3];
  cl_ulong start, end, previous_end = 0;
  OK(clGetHostTimer(device, &start));
  append(timed, 1, NULL, &events[0]);
  append(timed, 2, NULL, &events[1]);
  OK(clFinish(timed));
  OK(clGetHostTimer(device, &end));
  for (int i = 0; i < 2; i++) {
    cl_ulong times[5];
    for (int j = 0; j < 5; j++) {
      times[j] = INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_QUEUED + j);
      CHECK(times[j] >= (j ? times[j - 1] : start) && times[j] <= end);
    }
    CHECK(previous_end <= times[2] && times[2] < times[3]);
    previous_end = times[3];
  }
  append(queue, 3, NULL, &events[2]);
  OK(clFinish(queue));
  EXPECT(CL_PROFILING_INFO_NOT_AVAILABLE,
         clGetEventProfilingInfo(events[2], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
}

void emulated_faults_fail_events_and_the_queue_recovers(void) {
  cl_kernel stray = kernel_in(built("kernel void stray(global int *p) { p[4] = 1; }", ""), "stray");
  SET(stray, 0, buffer_of(16, NULL));
  cl_event good, bad, read;
  cl_int seen = -1;
  append(queue, 1, NULL, &good);
  OK(clEnqueueTask(queue, stray, 0, NULL, &bad));
  append(queue, 2, NULL, NULL);
  OK(clEnqueueReadBuffer(queue, counter, CL_FALSE, 0, 4, &seen, 0, NULL, &read));
  EXPECT(CL_OUT_OF_RESOURCES, clFinish(queue));
  CHECK(strstr(message, "stray") && strstr(message, "cl_mem"));
  EXPECT(CL_COMPLETE, STATUS(good));
  EXPECT(CL_OUT_OF_RESOURCES, STATUS(bad));
  EXPECT(CL_OUT_OF_RESOURCES, STATUS(read));
  EXPECT(-1, seen);
  append(queue, 3, NULL, NULL);
  EXPECT(13, first_int(counter));

  run(stray, 1);
  EXPECT(CL_OUT_OF_RESOURCES, clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, 4, &seen, ALONE));
  EXPECT(13, first_int(counter));
  OK(clReleaseEvent(bad) | clReleaseEvent(read));
}

void bad_wait_lists_are_refused(void) {
  cl_event wrong_kind = (cl_event)queue, gate = user_event();
  EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueBarrierWithWaitList(queue, 1, NULL, NULL));
  EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueBarrierWithWaitList(queue, 0, &gate, NULL));
  EXPECT(CL_INVALID_EVENT_WAIT_LIST, clEnqueueBarrierWithWaitList(queue, 1, &wrong_kind, NULL));
  EXPECT(CL_INVALID_EVENT, clWaitForEvents(1, &wrong_kind));
  cl_context other = OWN(clReleaseContext, MAKE(clCreateContext, NULL, 1, &device, NULL, NULL));
  cl_event foreign = OWN(clReleaseEvent, MAKE(clCreateUserEvent, other));
  EXPECT(CL_INVALID_CONTEXT, clEnqueueBarrierWithWaitList(queue, 1, &foreign, NULL));
  EXPECT(CL_INVALID_CONTEXT, clWaitForEvents(2, (cl_event[]){gate, foreign}));
  REFUSED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueue, context, device,
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}
