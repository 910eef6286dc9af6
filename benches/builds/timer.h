// What timer.c needs of a compiler. Each of opencl.c, hiprtc.c and comgr.c provides it.
#include <stddef.h>

typedef struct {
  char *bytes; // From malloc, or null if the build failed.
  size_t size;
} Code;

void open_compiler(const char *target);
Code build(const char *source, const char *options);
