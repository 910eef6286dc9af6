// Times the reading of option strings: options TARGET OPTIONS...
// Building a program that is an executable already does little else. Prints the best time of one
// such call for each string, in microseconds.
#include <time.h>

#include "opencl.c"

enum { ROUNDS = 30, CALLS = 20 };

static double cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
  if (argc < 3) return fputs("usage: options TARGET OPTIONS...\n", stderr), 2;
  open_compiler(argv[1]);
  cl_program program = from_binary(build((Bytes){"kernel void k() {}", 0}, ""));
  for (int string = 2; string < argc; string++) {
    double best = 1e30;
    for (int round = 0; round < ROUNDS; round++) {
      double start = cpu_microseconds();
      for (int call = 0; call < CALLS; call++)
        if (clBuildProgram(program, 1, &device, argv[string], NULL, NULL)) return 1;
      double each = (cpu_microseconds() - start) / CALLS;
      if (each < best) best = each;
    }
    printf("%f\n", best);
  }
}
