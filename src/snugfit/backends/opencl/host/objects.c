/* Creates and releases the OpenCL objects that a library's tables describe.
 * `snugfit_opencl` is the caller's struct. Its handles are the memories, programs and kernels. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int32_t parent;              /* the memory whose bytes it uses, or -1 if it is allocated */
  size_t offset, size;         /* of a buffer */
  size_t width, height, pitch; /* of an image */
  const uint8_t *contents;     /* of an allocation of constants */
} snugfit_opencl_memory;

typedef struct {
  const char *kernel, *source, *options;
} snugfit_opencl_program;

typedef union {
  cl_int integers[4];
  cl_float reals[4];
} snugfit_opencl_vector;

typedef struct {
  int32_t program, work_items;
  int32_t memory_count, memories[3];
  int32_t vector_count;
  snugfit_opencl_vector vectors[6];
} snugfit_opencl_command;

typedef struct {
  /* What the board says of the device. Without a pitch alignment, no image lies over a buffer. */
  size_t spatial_limit, pitch_alignment, base_alignment, pixel_size;
  const char *common_source;
  int32_t memory_count, program_count, command_count;
  const snugfit_opencl_memory *memories;
  const snugfit_opencl_program *programs;
  const snugfit_opencl_command *commands;
} snugfit_opencl_plan;

/* Leaves a message, and gives the status. */
#define SNUGFIT_OPENCL_FAIL(session, status, ...) \
  (snprintf((session)->message, sizeof(session)->message, __VA_ARGS__), (status))

static int32_t snugfit_opencl_status(snugfit_opencl *session, const char *call, cl_int error) {
  if (error == CL_SUCCESS) return 0;
  return SNUGFIT_OPENCL_FAIL(session, error, "%s failed with OpenCL error %d", call, (int)error);
}

#define SNUGFIT_OPENCL_TRY(session, function, ...)                                            \
  do {                                                                                        \
    const int32_t failure = snugfit_opencl_status(session, #function, function(__VA_ARGS__)); \
    if (failure != 0) return failure;                                                         \
  } while (0)

#define SNUGFIT_OPENCL_ASK(session, device, question, answer) \
  SNUGFIT_OPENCL_TRY(session, clGetDeviceInfo, device, question, sizeof answer, &answer, NULL)

static int32_t snugfit_opencl_check_device(snugfit_opencl *session, const snugfit_opencl_plan *plan,
                                           cl_device_id device) {
  /* In pixels. They came with cl_khr_image2d_from_buffer, so a device may not know them. */
  enum { IMAGE_PITCH_ALIGNMENT = 0x104A, IMAGE_BASE_ADDRESS_ALIGNMENT = 0x104B };
  const int32_t unfit = SNUGFIT_OPENCL_UNFIT_DEVICE;
  cl_bool has_images;
  cl_uint buffer_bits, pitch = 0, image_base = 0;
  size_t width, height;
  SNUGFIT_OPENCL_ASK(session, device, CL_DEVICE_IMAGE_SUPPORT, has_images);
  if (!has_images) return SNUGFIT_OPENCL_FAIL(session, unfit, "the device has no images");
  SNUGFIT_OPENCL_ASK(session, device, CL_DEVICE_IMAGE2D_MAX_WIDTH, width);
  SNUGFIT_OPENCL_ASK(session, device, CL_DEVICE_IMAGE2D_MAX_HEIGHT, height);
  SNUGFIT_OPENCL_ASK(session, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, buffer_bits);

  const size_t limit = width < height ? width : height;
  if (limit < plan->spatial_limit - 1) {
    return SNUGFIT_OPENCL_FAIL(session, unfit,
                               "the board has texture_spatial_limit = %zu, but the device's is %zu",
                               plan->spatial_limit, limit);
  }
  size_t base = buffer_bits / 8;
  if (plan->pitch_alignment != 0) {
    const cl_int error = clGetDeviceInfo(device, IMAGE_PITCH_ALIGNMENT, sizeof pitch, &pitch, NULL);
    if (error != CL_SUCCESS && error != CL_INVALID_VALUE) {
      return snugfit_opencl_status(session, "clGetDeviceInfo", error);
    }
    if (pitch == 0) {
      return SNUGFIT_OPENCL_FAIL(
          session, unfit, "the board has images_over_buffers = true, but the device makes none");
    }
    if (plan->pitch_alignment % pitch != 0) {
      return SNUGFIT_OPENCL_FAIL(session, unfit,
                                 "the board has pitch_alignment = %zu, but the device needs %u",
                                 plan->pitch_alignment, (unsigned)pitch);
    }
    SNUGFIT_OPENCL_ASK(session, device, IMAGE_BASE_ADDRESS_ALIGNMENT, image_base);
    if (image_base * plan->pixel_size > base) base = image_base * plan->pixel_size;
  }
  if (plan->base_alignment < base) {
    return SNUGFIT_OPENCL_FAIL(session, unfit,
                               "the board's pools have alignment = %zu, but the device needs %zu",
                               plan->base_alignment, base);
  }
  return 0;
}

static int32_t snugfit_opencl_create_memory(snugfit_opencl *session,
                                            const snugfit_opencl_plan *plan, int32_t number) {
  const snugfit_opencl_memory *memory = &plan->memories[number];
  const cl_mem parent = memory->parent < 0 ? NULL : (cl_mem)session->handles[memory->parent];
  void *contents = (void *)(uintptr_t)memory->contents;
  /* No flags inherit the parent's, or else allow both reading and writing. */
  const cl_mem_flags flags = contents ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : 0;
  void **handle = &session->handles[number];
  cl_int error;
  if (memory->width != 0) {
    const cl_image_format format = {CL_RGBA, plan->pixel_size == 8 ? CL_HALF_FLOAT : CL_FLOAT};
    cl_image_desc image;
    memset(&image, 0, sizeof image);
    image.image_type = CL_MEM_OBJECT_IMAGE2D;
    image.image_width = memory->width;
    image.image_height = memory->height;
    image.image_row_pitch = parent || contents ? memory->pitch : 0;
    image.buffer = parent;
    *handle = clCreateImage(session->context, flags, &format, &image, contents, &error);
    return snugfit_opencl_status(session, "clCreateImage", error);
  }
  if (parent) {
    const cl_buffer_region region = {memory->offset, memory->size};
    *handle = clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    return snugfit_opencl_status(session, "clCreateSubBuffer", error);
  }
  *handle = clCreateBuffer(session->context, flags, memory->size, contents, &error);
  return snugfit_opencl_status(session, "clCreateBuffer", error);
}

/* Adds what fits of the compiler's log, which is lost once `init` has released the program. */
static void snugfit_opencl_append_log(snugfit_opencl *session, cl_program program,
                                      cl_device_id device) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *text = calloc(size + 1, 1);
  if (text == NULL) return;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
  strncat(session->message, text, sizeof session->message - strlen(session->message) - 1);
  free(text);
}

static int32_t snugfit_opencl_create_program(snugfit_opencl *session,
                                             const snugfit_opencl_plan *plan, int32_t number,
                                             cl_device_id device) {
  const snugfit_opencl_program *program = &plan->programs[number];
  const char *sources[] = {plan->common_source, program->source};
  void **handle = &session->handles[plan->memory_count + number];
  cl_int error;
  *handle = clCreateProgramWithSource(session->context, 2, sources, NULL, &error);
  if (error != CL_SUCCESS)
    return snugfit_opencl_status(session, "clCreateProgramWithSource", error);
  error = clBuildProgram(*handle, 1, &device, program->options, NULL, NULL);
  if (error == CL_SUCCESS) return 0;
  snprintf(session->message, sizeof session->message,
           "clBuildProgram failed with OpenCL error %d for %s %s: ", (int)error, program->kernel,
           program->options);
  snugfit_opencl_append_log(session, *handle, device);
  return error;
}

static int32_t snugfit_opencl_create_kernel(snugfit_opencl *session,
                                            const snugfit_opencl_plan *plan, int32_t number) {
  const snugfit_opencl_command *command = &plan->commands[number];
  void **programs = &session->handles[plan->memory_count];
  cl_int error;
  const cl_kernel kernel =
      clCreateKernel(programs[command->program], plan->programs[command->program].kernel, &error);
  programs[plan->program_count + number] = kernel;
  if (error != CL_SUCCESS) return snugfit_opencl_status(session, "clCreateKernel", error);
  cl_uint position = 0;
  for (int32_t index = 0; index < command->memory_count; ++index) {
    const cl_mem memory = session->handles[command->memories[index]];
    SNUGFIT_OPENCL_TRY(session, clSetKernelArg, kernel, position++, sizeof(cl_mem), &memory);
  }
  for (int32_t index = 0; index < command->vector_count; ++index) {
    const snugfit_opencl_vector *vector = &command->vectors[index];
    SNUGFIT_OPENCL_TRY(session, clSetKernelArg, kernel, position++, sizeof *vector, vector);
  }
  return 0;
}

static int32_t snugfit_opencl_create(snugfit_opencl *session, const snugfit_opencl_plan *plan) {
  cl_device_id device;
  cl_command_queue_properties properties;
  SNUGFIT_OPENCL_TRY(session, clGetCommandQueueInfo, session->queue, CL_QUEUE_DEVICE,
                     sizeof(cl_device_id), &device, NULL);
  SNUGFIT_OPENCL_TRY(session, clGetCommandQueueInfo, session->queue, CL_QUEUE_PROPERTIES,
                     sizeof properties, &properties, NULL);
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
    return SNUGFIT_OPENCL_FAIL(
        session, SNUGFIT_OPENCL_UNFIT_DEVICE,
        "the queue is out of order, and the plan needs one that is in order");
  }
  int32_t status = snugfit_opencl_check_device(session, plan, device);
  for (int32_t number = 0; status == 0 && number < plan->memory_count; ++number) {
    status = snugfit_opencl_create_memory(session, plan, number);
  }
  for (int32_t number = 0; status == 0 && number < plan->program_count; ++number) {
    status = snugfit_opencl_create_program(session, plan, number, device);
  }
  for (int32_t number = 0; status == 0 && number < plan->command_count; ++number) {
    status = snugfit_opencl_create_kernel(session, plan, number);
  }
  return status;
}

/* Releases all that there is, last first, and gives the first error. */
static cl_int snugfit_opencl_destroy(snugfit_opencl *session, const snugfit_opencl_plan *plan) {
  const int32_t kernels = plan->memory_count + plan->program_count;
  cl_int first_error = CL_SUCCESS;
  for (int32_t number = kernels + plan->command_count - 1; number >= 0; --number) {
    void *handle = session->handles[number];
    if (handle == NULL) continue;
    const cl_int error = number >= kernels              ? clReleaseKernel(handle)
                         : number >= plan->memory_count ? clReleaseProgram(handle)
                                                        : clReleaseMemObject(handle);
    if (first_error == CL_SUCCESS) first_error = error;
    session->handles[number] = NULL;
  }
  return first_error;
}

static int32_t snugfit_opencl_init(snugfit_opencl *session, const snugfit_opencl_plan *plan) {
  if (session->handles[0] != NULL) return 0;
  const int32_t status = snugfit_opencl_create(session, plan);
  if (status != 0) snugfit_opencl_destroy(session, plan);
  return status;
}

static int32_t snugfit_opencl_release(snugfit_opencl *session, const snugfit_opencl_plan *plan) {
  return snugfit_opencl_status(session, "releasing", snugfit_opencl_destroy(session, plan));
}
