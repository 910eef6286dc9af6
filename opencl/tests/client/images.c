#include "client.h"

static const cl_image_format INTS = {CL_R, CL_SIGNED_INT32};

static cl_mem image_of(cl_mem_flags flags, cl_image_format format, cl_image_desc shape, void *host) {
  return OWN(clReleaseMemObject, MAKE(clCreateImage, context, flags, &format, &shape, host));
}

static cl_image_desc plane(size_t width, size_t height) {
  return (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
}

void kernels_read_and_write_every_shape(void) {
  static const struct {
    cl_mem_object_type type;
    size_t region[3];
    const char *options;
  } shapes[] = {
      {CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}, "-DT=image1d_t -DAT=x"},
      {CL_MEM_OBJECT_IMAGE1D_BUFFER, {5, 1, 1}, "-DT=image1d_buffer_t -DAT=x"},
      {CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 3, 1}, "-DT=image1d_array_t -DAT=xy"},
      {CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}, "-DT=image2d_t -DAT=xy"},
      {CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 3, 2}, "-DT=image2d_array_t -DAT=xyzw"},
      {CL_MEM_OBJECT_IMAGE3D, {5, 3, 2}, "-DT=image3d_t -DAT=xyzw -cl-std=CL2.0"},
  };
  const char *source = SOURCE(kernel void k(read_only T from, write_only T to) {
    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagei(to, at.AT, read_imagei(from, at.AT) * 1000 + at.x + at.y * 10 + at.z * 100);
  });
  for (int s = 0; s < 6; s++) {
    const size_t *region = shapes[s].region;
    cl_int pixels[30];
    for (int i = 0; i < 30; i++) pixels[i] = i;
    cl_mem images[2];
    for (int i = 0; i < 2; i++) {
      cl_image_desc shape = plane(region[0], region[1]);
      shape.image_type = shapes[s].type, shape.image_depth = region[2];
      shape.image_array_size = region[s == 2 ? 1 : 2];
      shape.buffer = s == 1 ? buffer_of(20, NULL) : NULL;
      images[i] = image_of(0, INTS, shape, NULL);
    }
    OK(clEnqueueWriteImage(queue, images[0], CL_TRUE, SIZES(0, 0, 0), region, 0, 0, pixels, ALONE));
    cl_kernel k = kernel_in(built(source, shapes[s].options), "k");
    SET(k, 0, images[0]), SET(k, 1, images[1]);
    OK(clEnqueueNDRangeKernel(queue, k, 3, NULL, region, NULL, ALONE));
    OK(clEnqueueReadImage(queue, images[1], CL_TRUE, SIZES(0, 0, 0), region, 0, 0, pixels, ALONE));
    for (size_t i = 0; i < region[0] * region[1] * region[2]; i++)
      EXPECT(i * 1000 + i % 5 + i / 5 % 3 * 10 + i / 15 * 100, pixels[i]);
  }
}

void kernels_see_what_was_filled_in_every_format(void) {
  const char *source = SOURCE(kernel void k(global int4 *out, read_only image2d_t image, int kind) {
    int2 at = 1;
    *out = kind == 0   ? convert_int4_rte(read_imagef(image, at) * 10)
           : kind == 1 ? read_imagei(image, at) : as_int4(read_imageui(image, at));
  });
  cl_kernel k = kernel_in(built(source, ""), "k");
  cl_mem out = buffer_of(16, NULL);
  cl_image_format formats[256];
  cl_uint count;
  OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, 256, formats, &count));
  CHECK(count > 60);
  for (cl_uint i = 0; i < count; i++) {
    cl_uint order = formats[i].image_channel_order, type = formats[i].image_channel_data_type;
    if (order == CL_DEPTH) continue;
    int kind = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? 0 : type < CL_UNSIGNED_INT8 ? 1 : 2;
    cl_mem image = image_of(CL_MEM_READ_ONLY, formats[i], plane(2, 2), NULL);
    const void *color = kind ? (void *)(cl_int[]){2, 4, 6, 8} : (float[]){.2f, .4f, .6f, .8f};
    OK(clEnqueueFillImage(queue, image, color, SIZES(1, 1, 0), SIZES(1, 1, 1), ALONE));
    SET(k, 0, out), SET(k, 1, image), SET(k, 2, kind);
    run(k, 1);
    cl_int got[4], one = kind ? 1 : 10;
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 16, got, ALONE));
    int wanted = order == CL_R ? 20000 + one : order == CL_A ? 8 : order == CL_RG ? 24000 + one
                 : order == CL_RA ? 20008 : order == CL_INTENSITY ? 22202
                 : order == CL_LUMINANCE ? 22210 : 24608;
    sprintf(message, "order %#x, type %#x", order, type);
    EXPECT(wanted, got[0] * 10000 + got[1] * 1000 + got[2] * 100 + got[3]);
  }
}

void samplers_filter_and_wrap(void) {
  const char *source = SOURCE(kernel void k(global int *out, read_only image2d_t image, sampler_t s, float x) {
    *out = rint(read_imagef(image, s, (float2)(x, 0.5f)).x);
  });
  static const struct {
    cl_uint normalized, addressing, filter;
    float x;
    int wanted;
  } cases[] = {
      {0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, 2.9f, 400},
      {0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 9, 800},
      {0, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 9, 0},
      {0, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, 1.75f, 250},
      {1, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.3f, 200},
      {1, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, 1, 450},
      {1, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.3f, 400},
  };
  cl_kernel k = kernel_in(built(source, ""), "k");
  cl_mem out = buffer_of(4, NULL);
  cl_image_format floats = {CL_R, CL_FLOAT};
  SET(k, 0, out);
  SET(k, 1, image_of(CL_MEM_COPY_HOST_PTR, floats, plane(4, 1), (float[]){100, 200, 400, 800}));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    cl_sampler_properties list[] = {CL_SAMPLER_NORMALIZED_COORDS, cases[i].normalized,
                                    CL_SAMPLER_ADDRESSING_MODE, cases[i].addressing,
                                    CL_SAMPLER_FILTER_MODE, cases[i].filter, 0};
    SET(k, 2, OWN(clReleaseSampler, MAKE(clCreateSamplerWithProperties, context, list)));
    SET(k, 3, cases[i].x);
    run(k, 1);
    EXPECT(cases[i].wanted, first_int(out));
  }
  REFUSED(CL_INVALID_VALUE, clCreateSampler, context, 2, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
  cl_mem written = image_of(CL_MEM_WRITE_ONLY, floats, plane(4, 1), NULL);
  EXPECT(CL_INVALID_ARG_VALUE, clSetKernelArg(k, 1, sizeof written, &written));
  cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
  cl_mem other_shape = image_of(0, floats, line, NULL);
  EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(k, 1, sizeof other_shape, &other_shape));
}

void images_are_copied_and_mapped_under_their_pitches(void) {
  cl_int host[3][8], got[4];
  for (int i = 0; i < 24; i++) host[i / 8][i % 8] = i;
  cl_image_desc padded = plane(5, 3), layers = plane(2, 0);
  padded.image_row_pitch = sizeof *host;
  layers.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, layers.image_array_size = 2;
  cl_mem image = image_of(CL_MEM_USE_HOST_PTR, INTS, padded, host);
  cl_mem array = image_of(0, INTS, layers, NULL), buffer = buffer_of(16, NULL);
  size_t *zero = SIZES(0, 0, 0), *square = SIZES(2, 2, 1), row_pitch, slice_pitch;
  OK(clEnqueueCopyImage(queue, image, array, SIZES(3, 1, 0), zero, square, ALONE));
  OK(clEnqueueCopyImageToBuffer(queue, array, buffer, zero, square, 0, ALONE));
  OK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, SIZES(1, 1, 0), SIZES(4, 1, 1), ALONE));
  cl_int *seen = MAKE(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_WRITE, SIZES(1, 1, 0),
                      SIZES(4, 2, 1), &row_pitch, NULL, ALONE);
  CHECK(seen == &host[1][1] && row_pitch == sizeof *host);
  CHECK(!memcmp(seen, (cl_int[]){11, 12, 19, 20}, 16));
  host[2][2] = 99;
  OK(clEnqueueUnmapMemObject(queue, image, seen, ALONE));
  OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(1, 1, 0), square, 0, 0, got, ALONE));
  CHECK(!memcmp(got, (cl_int[]){11, 12, 17, 99}, 16));
  seen = MAKE(clEnqueueMapImage, queue, array, CL_TRUE, CL_MAP_READ, zero, square, &row_pitch, &slice_pitch, ALONE);
  EXPECT(20, seen[slice_pitch / 4 + 1]);
  OK(clEnqueueUnmapMemObject(queue, array, seen, ALONE));

  EXPECT(CL_MEM_COPY_OVERLAP, clEnqueueCopyImage(queue, image, image, zero, SIZES(1, 1, 0), square, ALONE));
  EXPECT(CL_INVALID_VALUE, clEnqueueReadImage(queue, image, CL_TRUE, SIZES(4, 0, 0), square, 0, 0, got, ALONE));
  cl_image_desc huge = plane(1 << 20, 1);
  REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage, context, 0, &INTS, &huge, NULL);
  REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &INTS, &padded, NULL);
  cl_image_format packed = {CL_RGB, CL_UNORM_SHORT_565}, senseless = {CL_BGRA, CL_FLOAT};
  REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, clCreateImage2D, context, 0, &packed, 1, 1, 0, NULL);
  REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage2D, context, 0, &senseless, 1, 1, 0, NULL);
}

#define PITCH(image, which) INFO(size_t, clGetImageInfo, image, CL_IMAGE_##which##_PITCH)

void pitches_are_those_that_the_application_gave(void) {
  cl_int host[64] = {0};
  cl_image_desc box = plane(5, 3);
  box.image_type = CL_MEM_OBJECT_IMAGE3D, box.image_depth = 2;
  cl_mem dense = image_of(0, INTS, box, NULL);
  CHECK(PITCH(dense, ROW) == 20 && PITCH(dense, SLICE) == 60);
  box.image_row_pitch = 24, box.image_slice_pitch = 96;
  cl_mem padded = image_of(CL_MEM_COPY_HOST_PTR, INTS, box, host);
  CHECK(PITCH(padded, ROW) == 24 && PITCH(padded, SLICE) == 96);
  box.image_slice_pitch = 100;
  REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, CL_MEM_COPY_HOST_PTR, &INTS, &box, host);
}

void images_are_made_from_other_objects(void) {
  cl_int host[4] = {1, 2, 3, 4};
  cl_mem buffer = OWN(clReleaseMemObject, MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 16, host));
  cl_image_desc shape = plane(2, 1);
  shape.buffer = buffer;
  REFUSED(CL_INVALID_OPERATION, clCreateImage, context, 0, &INTS, &shape, NULL);
  shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  cl_mem line = image_of(0, INTS, shape, NULL);
  CHECK(!INFO(void *, clGetMemObjectInfo, line, CL_MEM_HOST_PTR));
  size_t *zero = SIZES(0, 0, 0), *one = SIZES(1, 1, 1), pitch;
  EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueCopyImageToBuffer(queue, line, buffer, zero, one, 8, ALONE));
  EXPECT(CL_INVALID_MEM_OBJECT, clEnqueueCopyBufferToImage(queue, buffer, line, 8, zero, one, ALONE));
  void *seen = MAKE(clEnqueueMapImage, queue, line, CL_TRUE, CL_MAP_READ, SIZES(1, 0, 0), one, &pitch, NULL, ALONE);
  EXPECT(host + 1, seen);
  OK(clEnqueueUnmapMemObject(queue, line, seen, ALONE));
  OK(clFinish(queue));

  cl_image_format linear = {CL_RGBA, CL_UNORM_INT8}, curved = {CL_sRGBA, CL_UNORM_INT8};
  shape = plane(1, 2);
  shape.mem_object = image_of(0, linear, shape, NULL);
  cl_mem view = image_of(CL_MEM_READ_ONLY, curved, shape, NULL);
  OK(clEnqueueWriteImage(queue, shape.mem_object, CL_TRUE, SIZES(0, 1, 0), one, 0, 0, "\x80\0\0", ALONE));
  const char *source = SOURCE(kernel void k(global int *out, read_only image2d_t image) {
    *out = rint(read_imagef(image, (int2)(0, 1)).x * 100);
  });
  cl_kernel k = kernel_in(built(source, ""), "k");
  SET(k, 0, buffer), SET(k, 1, view);
  run(k, 1);
  // ((128 / 255 + 0.055) / 1.055) ^ 2.4 is 0.216.
  EXPECT(22, first_int(buffer));
  REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, &INTS, &shape, NULL);
  shape.image_height = 1;
  REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, CL_MEM_READ_ONLY, &curved, &shape, NULL);
}
