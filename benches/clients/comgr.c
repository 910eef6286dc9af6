// Builds OpenCL C with ROCclr's four comgr actions, for a comgr that has no ROCclr to go with it.
// Clang's default header, from CLANG_HEADERS, replaces the precompiled one, which conda-forge's
// comgr cannot always read and which is no faster.
#include <amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timer.h"

#define COMMON "-O3 -cl-kernel-arg-info -mcode-object-version=5 "

enum { MOST_FLAGS = 128 };

static char isa[128];

void open_compiler(const char *target) { snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", target); }

// Replaces `set` by the action's outputs.
static int act(amd_comgr_action_kind_t kind, const char *ours, const char *users, amd_comgr_data_set_t *set) {
  char text[8192], *rest;
  const char *flags[MOST_FLAGS];
  size_t count = 0;
  snprintf(text, sizeof text, "%s %s", ours, users);
  for (char *flag = strtok_r(text, " ", &rest); flag && count < MOST_FLAGS; flag = strtok_r(NULL, " ", &rest))
    flags[count++] = flag;

  amd_comgr_action_info_t info;
  amd_comgr_data_set_t inputs = *set;
  amd_comgr_create_data_set(set);
  amd_comgr_create_action_info(&info);
  amd_comgr_action_info_set_isa_name(info, isa);
  amd_comgr_action_info_set_language(info, AMD_COMGR_LANGUAGE_OPENCL_1_2);
  amd_comgr_action_info_set_option_list(info, flags, count);
  amd_comgr_action_info_set_logging(info, 1);
  amd_comgr_status_t status = amd_comgr_do_action(kind, info, inputs, *set);
  amd_comgr_destroy_action_info(info);
  amd_comgr_destroy_data_set(inputs);
  return status == AMD_COMGR_STATUS_SUCCESS;
}

Bytes build(Bytes source, const char *options) {
  Bytes code = {NULL, 0};
  amd_comgr_data_t data;
  amd_comgr_data_set_t set;
  amd_comgr_create_data_set(&set);
  amd_comgr_create_data(AMD_COMGR_DATA_KIND_SOURCE, &data);
  amd_comgr_set_data(data, source.size, source.bytes);
  amd_comgr_set_data_name(data, "CompileSource");
  amd_comgr_data_set_add(set, data);
  amd_comgr_release_data(data);
  if (act(AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC,
          COMMON "-mllvm -amdgpu-prelink -D__OPENCL_VERSION__=210 -isystem " CLANG_HEADERS
                 " -Xclang -finclude-default-header -Xclang -fdeclare-opencl-builtins",
          options, &set) &&
      act(AMD_COMGR_ACTION_LINK_BC_TO_BC, "", "", &set) &&
      act(AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE, COMMON "-mllvm -amdgpu-internalize-symbols", options, &set) &&
      act(AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE, "", "", &set)) {
    amd_comgr_action_data_get_data(set, AMD_COMGR_DATA_KIND_EXECUTABLE, 0, &data);
    amd_comgr_get_data(data, &code.size, NULL);
    amd_comgr_get_data(data, &code.size, code.bytes = malloc(code.size));
    amd_comgr_release_data(data);
  }
  amd_comgr_destroy_data_set(set);
  return code;
}
