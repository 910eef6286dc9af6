#include "client.h"
#include <glob.h>
#include <pthread.h>
#include <signal.h>

enum { THREADS = 16, ITEMS = 1000 };

static atomic_int rounds, lost_builds, stop;

// Builds, launches and frees. Half of the threads share a queue, and wait for queues of their own.
static void one_round(int thread, int round) {
  char options[32];
  // Most programs are in the cache, and some never.
  cl_int factor = round % 4 ? round % 4 : 4 + thread + THREADS * (round + getpid() % 1000 * 1000);
  sprintf(options, "-DFACTOR=%du", factor);
  const char *source = "kernel void k(global uint *p) { p[get_global_id(0)] *= FACTOR; }";
  cl_program program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
  cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
  if (status) {
    EXPECT(CL_BUILD_PROGRAM_FAILURE, status);
    lost_builds++;
    OK(clReleaseProgram(program));
    return;
  }
  cl_uint values[ITEMS];
  for (int i = 0; i < ITEMS; i++) values[i] = i + thread;
  cl_kernel kernel = MAKE(clCreateKernel, program, "k");
  cl_command_queue own = MAKE(clCreateCommandQueue, context, device, 0);
  cl_command_queue second = thread % 2 ? queue : own;
  cl_mem buffer = MAKE(clCreateBuffer, context, 0, sizeof values, NULL);
  cl_event gate = MAKE(clCreateUserEvent, context), first;
  SET(kernel, 0, buffer);
  OK(clEnqueueWriteBuffer(own, buffer, CL_FALSE, 0, sizeof values, values, round % 2, round % 2 ? &gate : NULL, NULL));
  OK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, SIZES(ITEMS), NULL, 0, NULL, &first));
  OK(clEnqueueNDRangeKernel(second, kernel, 1, NULL, SIZES(ITEMS), NULL, 1, &first, NULL));
  OK(clReleaseKernel(kernel) | clReleaseProgram(program) | clReleaseEvent(first));
  OK(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
  OK(clEnqueueReadBuffer(second, buffer, CL_TRUE, 0, sizeof values, values, ALONE));
  OK(clReleaseMemObject(buffer) | clReleaseCommandQueue(own));
  for (cl_uint i = 0; i < ITEMS; i++) EXPECT((i + thread) * factor * factor, values[i]);
  rounds++;
}

static void *work(void *thread) {
  for (int round = 1; round < 5 || !stop; round++) one_round((size_t)thread, round);
  return NULL;
}

// The compiler's workers are this process's only children.
static int kill_a_worker(void) {
  glob_t lists;
  int children[256], count = 0;
  OK(glob("/proc/self/task/*/children", 0, NULL, &lists));
  for (size_t i = 0; i < lists.gl_pathc; i++) {
    FILE *list = fopen(lists.gl_pathv[i], "r");
    while (list && count < 256 && fscanf(list, "%d", &children[count]) == 1) count++;
    if (list) fclose(list);
  }
  globfree(&lists);
  return count && !kill(children[rand() % count], SIGKILL);
}

static long resident_kib(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%*d %ld", &pages) == 1 && !fclose(file));
  return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static void load(int seconds) {
  pthread_t threads[THREADS];
  int kills = 0;
  long early = 0, late = 0;
  for (size_t i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, work, (void *)i));
  for (int second = 1; second <= seconds; second++) {
    sleep(1);
    kills += kill_a_worker();
    late = resident_kib();
    if (second <= seconds / 2 + 1 && late > early) early = late;
  }
  stop = 1;
  for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
  printf("%d rounds, %d workers killed, %d builds lost; %ld KiB resident by half time, %ld at the end\n",
         rounds, kills, lost_builds, early, late);
  CHECK(lost_builds <= kills * THREADS && rounds >= THREADS);
  CHECK(late < early + 16384);
}

void sixteen_threads_work_while_workers_die(void) { load(2); }
void sixteen_threads_work_for_five_minutes(void) { load(300); }
