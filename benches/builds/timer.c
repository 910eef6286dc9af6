// Times builds: timer TARGET THREADS OPTIONS OUTPUT-FOLDER FILE...
// Prints "FILE MS" for each build that succeeds, then "total MS".
#define _GNU_SOURCE
#include "timer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static char *read_text(const char *path) {
  char *text = NULL;
  size_t capacity = 0;
  FILE *file = fopen(path, "rb");
  if (!file || getdelim(&text, &capacity, '\0', file) < 0) perror(path), exit(2);
  fclose(file);
  return text;
}

static void save(const char *source_path, Code code) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", output_folder, basename(source_path));
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(code.bytes, code.size, 1, file) != 1 || fclose(file)) perror(path), exit(2);
}

static void *build_files(void *unused) {
  for (int index; (index = next_file++) < file_count;) {
    char *source = read_text(files[index]);
    double start = now_ms();
    Code code = build(source, options);
    if (code.bytes) printf("%s %.3f\n", files[index], now_ms() - start), save(files[index], code);
    free(code.bytes);
    free(source);
  }
  return unused;
}

int main(int argc, char **argv) {
  int thread_count = argc > 5 ? atoi(argv[2]) : 0;
  if (thread_count < 1 || thread_count > MOST_THREADS)
    return fputs("usage: timer TARGET THREADS OPTIONS OUTPUT-FOLDER FILE...\n", stderr), 2;
  options = argv[3], output_folder = argv[4], files = argv + 5, file_count = argc - 5;
  double start = now_ms();
  open_compiler(argv[1]);
  pthread_t threads[MOST_THREADS];
  for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, build_files, NULL);
  for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  printf("total %.3f\n", now_ms() - start);
}
