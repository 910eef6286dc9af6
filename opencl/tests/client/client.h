// What the cases share. A case is a function, which main finds by the name on the command line.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
// What the context's callback was last told.
extern char message[4096];

void expect_at(const char *file, int line, const char *text, long long wanted, long long got);
#define EXPECT(wanted, got) expect_at(__FILE__, __LINE__, #got, (long long)(wanted), (long long)(got))
#define CHECK(condition) EXPECT(1, !!(condition))
#define OK(call) EXPECT(CL_SUCCESS, call)

// Calls a function whose last argument is the error code.
#define MAKE(function, ...) MAKE_WITH(CL_SUCCESS, function, __VA_ARGS__)
#define REFUSED(code, function, ...) CHECK(!MAKE_WITH(code, function, __VA_ARGS__))
#define MAKE_WITH(code, function, ...)                   \
  ({                                                     \
    cl_int status_ = 1;                                  \
    void *made_ = function(__VA_ARGS__, &status_);       \
    expect_at(__FILE__, __LINE__, #function, code, status_); \
    made_;                                               \
  })
#define INFO(type, function, ...)                              \
  ({                                                           \
    type value_;                                               \
    size_t size_;                                              \
    OK(function(__VA_ARGS__, sizeof value_, &value_, &size_)); \
    EXPECT(sizeof value_, size_);                              \
    value_;                                                    \
  })
// The text lasts until this place is reached again.
#define TEXT(function, ...)                               \
  ({                                                      \
    static char text_[8192];                              \
    OK(function(__VA_ARGS__, sizeof text_, text_, NULL)); \
    (const char *)text_;                                  \
  })
#define SET(kernel, index, value)                            \
  ({                                                         \
    __typeof__(value) copy_ = value;                         \
    OK(clSetKernelArg(kernel, index, sizeof copy_, &copy_)); \
  })
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define STATUS(event) INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
#define ALONE 0, NULL, NULL
#define SOURCE(...) #__VA_ARGS__

// These release what they make when the case ends.
#define OWN(release, made) own((cl_int(*)(void *))release, made)
void *own(cl_int (*release)(void *), void *object);
cl_program program_of(const char *source);
cl_program built(const char *source, const char *options);
cl_kernel kernel_in(cl_program program, const char *name);
cl_mem buffer_of(size_t size, const void *content);
cl_command_queue queue_with(cl_queue_properties flags);

void run(cl_kernel kernel, size_t items);
cl_int first_int(cl_mem buffer);
