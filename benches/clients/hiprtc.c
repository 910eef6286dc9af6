// Builds HIP through hiprtc's interface.
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timer.h"

static char architecture[128];

void open_compiler(const char *target) {
  snprintf(architecture, sizeof architecture, "--offload-arch=%s", target);
}

static Bytes run(Bytes source, const char *option, int relocatable) {
  Bytes code = {NULL, 0};
  hiprtcProgram program;
  const char *options[] = {architecture, option, "-fgpu-rdc"};
  hiprtcCreateProgram(&program, source.bytes, "kernel.hip", 0, NULL, NULL);
  if (hiprtcCompileProgram(program, 2 + relocatable, options) == HIPRTC_SUCCESS) {
    (relocatable ? hiprtcGetBitcodeSize : hiprtcGetCodeSize)(program, &code.size);
    (relocatable ? hiprtcGetBitcode : hiprtcGetCode)(program, code.bytes = malloc(code.size));
  }
  hiprtcDestroyProgram(&program);
  return code;
}

Bytes build(Bytes source, const char *option) { return run(source, option, 0); }

Bytes compile(Bytes source, const char *option) { return run(source, option, 1); }

Bytes link_object(Bytes object, const char *option) {
  (void)option;
  Bytes code = {NULL, 0};
  void *linked;
  hiprtcLinkState link;
  hiprtcLinkCreate(0, NULL, NULL, &link);
  hiprtcLinkAddData(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, object.bytes, object.size, "o", 0, NULL, NULL);
  if (hiprtcLinkComplete(link, &linked, &code.size) == HIPRTC_SUCCESS)
    code.bytes = memcpy(malloc(code.size), linked, code.size);
  hiprtcLinkDestroy(link);
  return code;
}
