/* The C interface of librocclr_hiprtc.so, for machines that lack HIP's own hiprtc.h.
 * A program may be compiled with either header. */
#ifndef ROCCLR_HIPRTC_H
#define ROCCLR_HIPRTC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hiprtcResult {
  HIPRTC_SUCCESS,
  HIPRTC_ERROR_OUT_OF_MEMORY,
  HIPRTC_ERROR_PROGRAM_CREATION_FAILURE,
  HIPRTC_ERROR_INVALID_INPUT,
  HIPRTC_ERROR_INVALID_PROGRAM,
  HIPRTC_ERROR_INVALID_OPTION,
  HIPRTC_ERROR_COMPILATION,
  HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE,
  HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION,
  HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION,
  HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
  HIPRTC_ERROR_INTERNAL_ERROR,
  HIPRTC_ERROR_LINKING = 100
} hiprtcResult;

/* The logs, the optimisation level and the last two have an effect. The rest are for CUDA. */
typedef enum hiprtcJIT_option {
  HIPRTC_JIT_MAX_REGISTERS,
  HIPRTC_JIT_THREADS_PER_BLOCK,
  HIPRTC_JIT_WALL_TIME,
  HIPRTC_JIT_INFO_LOG_BUFFER,
  HIPRTC_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
  HIPRTC_JIT_ERROR_LOG_BUFFER,
  HIPRTC_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
  HIPRTC_JIT_OPTIMIZATION_LEVEL,
  HIPRTC_JIT_TARGET_FROM_HIPCONTEXT,
  HIPRTC_JIT_TARGET,
  HIPRTC_JIT_FALLBACK_STRATEGY,
  HIPRTC_JIT_GENERATE_DEBUG_INFO,
  HIPRTC_JIT_LOG_VERBOSE,
  HIPRTC_JIT_GENERATE_LINE_INFO,
  HIPRTC_JIT_CACHE_MODE,
  HIPRTC_JIT_NEW_SM3X_OPT,
  HIPRTC_JIT_FAST_COMPILE,
  HIPRTC_JIT_GLOBAL_SYMBOL_NAMES,
  HIPRTC_JIT_GLOBAL_SYMBOL_ADDRESS,
  HIPRTC_JIT_GLOBAL_SYMBOL_COUNT,
  HIPRTC_JIT_LTO,
  HIPRTC_JIT_FTZ,
  HIPRTC_JIT_PREC_DIV,
  HIPRTC_JIT_PREC_SQRT,
  HIPRTC_JIT_FMA,
  HIPRTC_JIT_NUM_OPTIONS,
  HIPRTC_JIT_IR_TO_ISA_OPT_EXT = 10000,
  HIPRTC_JIT_IR_TO_ISA_OPT_COUNT_EXT
} hiprtcJIT_option;

/* Only LLVM's kinds can be linked. */
typedef enum hiprtcJITInputType {
  HIPRTC_JIT_INPUT_CUBIN,
  HIPRTC_JIT_INPUT_PTX,
  HIPRTC_JIT_INPUT_FATBINARY,
  HIPRTC_JIT_INPUT_OBJECT,
  HIPRTC_JIT_INPUT_LIBRARY,
  HIPRTC_JIT_INPUT_NVVM,
  HIPRTC_JIT_NUM_LEGACY_INPUT_TYPES,
  HIPRTC_JIT_INPUT_LLVM_BITCODE = 100,
  HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE,
  HIPRTC_JIT_INPUT_LLVM_ARCHIVES_OF_BUNDLED_BITCODE,
  HIPRTC_JIT_NUM_INPUT_TYPES = 9
} hiprtcJITInputType;

typedef struct _hiprtcProgram *hiprtcProgram;
typedef struct ihiprtcLinkState *hiprtcLinkState;

const char *hiprtcGetErrorString(hiprtcResult);
hiprtcResult hiprtcVersion(int *major, int *minor);

hiprtcResult hiprtcCreateProgram(hiprtcProgram *, const char *source, const char *name,
                                 int header_count, const char **header_texts,
                                 const char **header_names);
hiprtcResult hiprtcAddNameExpression(hiprtcProgram, const char *expression);
hiprtcResult hiprtcCompileProgram(hiprtcProgram, int option_count, const char **options);
hiprtcResult hiprtcGetLoweredName(hiprtcProgram, const char *expression, const char **symbol);
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram, size_t *size);
/* The log is not terminated. */
hiprtcResult hiprtcGetProgramLog(hiprtcProgram, char *log);
hiprtcResult hiprtcGetCodeSize(hiprtcProgram, size_t *size);
hiprtcResult hiprtcGetCode(hiprtcProgram, char *code);
hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram, size_t *size);
hiprtcResult hiprtcGetBitcode(hiprtcProgram, char *bitcode);
hiprtcResult hiprtcDestroyProgram(hiprtcProgram *);

hiprtcResult hiprtcLinkCreate(unsigned option_count, hiprtcJIT_option *options, void **values,
                              hiprtcLinkState *);
hiprtcResult hiprtcLinkAddFile(hiprtcLinkState, hiprtcJITInputType, const char *path,
                               unsigned option_count, hiprtcJIT_option *options, void **values);
hiprtcResult hiprtcLinkAddData(hiprtcLinkState, hiprtcJITInputType, void *data, size_t size,
                               const char *name, unsigned option_count, hiprtcJIT_option *options,
                               void **values);
/* The code lasts until the state is destroyed. */
hiprtcResult hiprtcLinkComplete(hiprtcLinkState, void **code, size_t *size);
hiprtcResult hiprtcLinkDestroy(hiprtcLinkState);

#ifdef __cplusplus
}
#endif

#endif
