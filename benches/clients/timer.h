// What timer.c needs of a compiler. opencl.c and hiprtc.c have every stage; comgr.c only builds.
#include <stddef.h>

typedef struct {
  char *bytes; // From malloc, or null if the stage failed. Source text ends with a zero.
  size_t size;
} Bytes;

void open_compiler(const char *target);
Bytes build(Bytes source, const char *options);
Bytes compile(Bytes source, const char *options);
Bytes link_object(Bytes object, const char *options);
