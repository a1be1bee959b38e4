/* Gives a verified library the OpenCL device present. presence.py defines HARNESS_*. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include HARNESS_HEADER

static HARNESS_SESSION session;
static HARNESS_DEVICES devices = {.HARNESS_FIELD = &session};

static void require(int32_t status, const char *step) {
  if (status == 0) return;
  fprintf(stderr, "%s gave status %ld %s\n", step, (long)status, session.message);
  _Exit(EXIT_FAILURE);
}

/* What the last failure was is known only here. */
static void explain(void) {
  if (session.message[0] != '\0') fprintf(stderr, "%s\n", session.message);
}

void *snugfit_verify_device(const char *name) {
  (void)name;
  if (session.context != NULL) return &session;
  cl_platform_id platforms[HARNESS_PLATFORM + 1];
  cl_device_id found[HARNESS_DEVICE + 1];
  cl_int error;
  require(clGetPlatformIDs(HARNESS_PLATFORM + 1, platforms, NULL), "clGetPlatformIDs");
  require(clGetDeviceIDs(platforms[HARNESS_PLATFORM], CL_DEVICE_TYPE_ALL, HARNESS_DEVICE + 1, found,
                         NULL),
          "clGetDeviceIDs");
  session.context = clCreateContext(NULL, 1, &found[HARNESS_DEVICE], NULL, NULL, &error);
  require(error, "clCreateContext");
  session.queue = clCreateCommandQueue(session.context, found[HARNESS_DEVICE], 0, &error);
  require(error, "clCreateCommandQueue");
  require(HARNESS_INIT(&devices), "init");
  atexit(explain);
  return &session;
}
