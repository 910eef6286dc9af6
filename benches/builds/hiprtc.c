// Builds HIP through hiprtc's interface.
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>

#include "timer.h"

static char architecture[128];

void open_compiler(const char *target) {
  snprintf(architecture, sizeof architecture, "--offload-arch=%s", target);
}

Code build(const char *source, const char *option) {
  Code code = {NULL, 0};
  hiprtcProgram program;
  hiprtcCreateProgram(&program, source, "kernel.hip", 0, NULL, NULL);
  if (hiprtcCompileProgram(program, 2, (const char *[]){architecture, option}) == HIPRTC_SUCCESS) {
    hiprtcGetCodeSize(program, &code.size);
    hiprtcGetCode(program, code.bytes = malloc(code.size));
  }
  hiprtcDestroyProgram(&program);
  return code;
}
