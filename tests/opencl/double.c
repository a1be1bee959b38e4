/* Stands in for libOpenCL: counts objects, computes nothing, and fails whichever call it is told
 * to. Arguments: the largest image, the pitch, buffer and image alignments, the queue's
 * properties, and the largest work group.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "m.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static size_t largest, pitch, buffer_alignment, image_alignment, queue_properties, largest_group;
static int calls, failing_call, created, released;
static float pixels[1 << 16];

static cl_int outcome(void) { return ++calls == failing_call ? CL_OUT_OF_RESOURCES : CL_SUCCESS; }

static void *create(cl_int *error) {
  *error = outcome();
  created += *error == CL_SUCCESS;
  return *error == CL_SUCCESS ? &created : NULL;
}

static cl_int release(void) { return ++released, outcome(); }

static cl_int answer(size_t value, size_t size, void *to) {
  return memcpy(to, &value, size), outcome();
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *to, size_t *n) {
  if (name == CL_DEVICE_MEM_BASE_ADDR_ALIGN) return answer(8 * buffer_alignment, size, to);
  if (name == 0x104A) return answer(pitch, size, to);
  if (name == 0x104B) return answer(image_alignment, size, to);
  return answer(largest, size, to);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *to, size_t *n) {
  return answer(queue_properties, size, to);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *e) {
  return create(e);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *e) {
  return create(e);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *image, void *host, cl_int *e) {
  return create(e);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *e) {
  return create(e);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data) {
  return outcome();
}

/* A log that is longer than any message. */
cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *to, size_t *n) {
  if (n) *n = 4096;
  if (to) memcpy(memset(to, '~', size), "the log", 7);
  return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *e) { return create(e); }

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  return outcome();
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *items, const size_t *group,
                              cl_uint count, const cl_event *events, cl_event *event) {
  return group && *group > largest_group ? CL_INVALID_WORK_GROUP_SIZE : outcome();
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool waits, size_t offset,
                           size_t size, void *to, cl_uint count, const cl_event *events,
                           cl_event *event) {
  return outcome();
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool waits, size_t offset,
                            size_t size, const void *from, cl_uint count, const cl_event *events,
                            cl_event *event) {
  return outcome();
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem memory, cl_bool waits, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                        cl_uint count, const cl_event *events, cl_event *event, cl_int *e) {
  *row = 16 * region[0];
  *e = outcome();
  return *e == CL_SUCCESS ? pixels : NULL;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *mapped, cl_uint count,
                               const cl_event *events, cl_event *event) {
  return outcome();
}

cl_int clReleaseKernel(cl_kernel kernel) { return release(); }
cl_int clReleaseProgram(cl_program program) { return release(); }
cl_int clReleaseMemObject(cl_mem memory) { return release(); }

/* Prints a line for a life without failures, and then one for each call that can fail. */
int main(int count, char **arguments) {
  size_t *limits[] = {&largest,          &pitch,        &buffer_alignment, &image_alignment,
                      &queue_properties, &largest_group};
  for (int index = 1; index < count; ++index) *limits[index - 1] = atoi(arguments[index]);
  for (int total = 0; failing_call <= total; ++failing_call) {
    struct m_opencl gpu = {.context = NULL};
    struct m_devices devices = {&gpu};
    calls = created = released = 0;
    if (m_run(&devices) != SNUGFIT_OPENCL_NOT_INITIALIZED) return 1;
    gpu.message[0] = '\0';
    int32_t status = m_init(&devices);
    if (status != 0 && created != released) return 2;
    const int created_by_init = created;
    if (status == 0) status = m_init(&devices);
    if (status == 0) status = m_run(&devices);
    const int32_t last = m_release(&devices);
    printf("%ld|%d|%d|%s\n", (long)(status ? status : last), created - created_by_init,
           created - released, gpu.message);
    if (failing_call == 0) total = status == 0 ? calls : 0;
  }
  return 0;
}
