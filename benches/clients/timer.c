// Times the function that the macro STAGE names: timer TARGET THREADS OPTIONS OUTPUT-FOLDER FILE...
// Prints "FILE MS" for each file that succeeds.
#define _GNU_SOURCE
#include "timer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { MOST_THREADS = 64 };

static const char *options, *output_folder;
static char **files;
static int file_count;
static atomic_int next_file;

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static Bytes read_file(const char *path) {
  struct stat status;
  FILE *file = fopen(path, "rb");
  if (!file || stat(path, &status)) perror(path), exit(2);
  Bytes content = {calloc(status.st_size + 1, 1), status.st_size};
  if (fread(content.bytes, content.size, 1, file) != 1 || fclose(file)) perror(path), exit(2);
  return content;
}

static void save(const char *source_path, Bytes code) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", output_folder, basename(source_path));
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(code.bytes, code.size, 1, file) != 1 || fclose(file)) perror(path), exit(2);
}

static void *build_files(void *unused) {
  for (int index; (index = next_file++) < file_count;) {
    Bytes input = read_file(files[index]);
    double start = now_ms();
    Bytes code = STAGE(input, options);
    if (code.bytes) printf("%s %.3f\n", files[index], now_ms() - start), save(files[index], code);
    free(code.bytes);
    free(input.bytes);
  }
  return unused;
}

int main(int argc, char **argv) {
  int thread_count = argc > 5 ? atoi(argv[2]) : 0;
  if (thread_count < 1 || thread_count > MOST_THREADS)
    return fputs("usage: timer TARGET THREADS OPTIONS OUTPUT-FOLDER FILE...\n", stderr), 2;
  options = argv[3], output_folder = argv[4], files = argv + 5, file_count = argc - 5;
  open_compiler(argv[1]);
  pthread_t threads[MOST_THREADS];
  for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, build_files, NULL);
  for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
}
