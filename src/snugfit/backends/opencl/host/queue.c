/* What a run does with the objects. Transfers wait, so the host's memory is free after each. */

/* One size for all spares drivers that compile a kernel for each size that it is run with. */
enum { SNUGFIT_OPENCL_GROUP_SIZE = 64 };

#define SNUGFIT_OPENCL_REQUIRE_INIT(session) \
  if ((session)->handles[0] == NULL)         \
  return SNUGFIT_OPENCL_FAIL(session, SNUGFIT_OPENCL_NOT_INITIALIZED, "init must come before run")

SNUGFIT_KERNEL int32_t snugfit_opencl_enqueue(snugfit_opencl *session,
                                              const snugfit_opencl_plan *plan, int32_t first,
                                              int32_t end) {
  SNUGFIT_OPENCL_REQUIRE_INIT(session);
  void **kernels = &session->handles[plan->memory_count + plan->program_count];
  for (int32_t number = first; number < end; ++number) {
    const size_t group = SNUGFIT_OPENCL_GROUP_SIZE;
    const size_t items = (plan->commands[number].work_items + group - 1) / group * group;
    const cl_int error = clEnqueueNDRangeKernel(session->queue, kernels[number], 1, NULL, &items,
                                                &group, 0, NULL, NULL);
    if (error == CL_INVALID_WORK_GROUP_SIZE || error == CL_INVALID_WORK_ITEM_SIZE) {
      /* OpenCL promises no group of more than one item, so the driver has to choose. */
      SNUGFIT_OPENCL_TRY(session, clEnqueueNDRangeKernel, session->queue, kernels[number], 1, NULL,
                         &items, NULL, 0, NULL, NULL);
    } else if (error != CL_SUCCESS) {
      return snugfit_opencl_status(session, "clEnqueueNDRangeKernel", error);
    }
  }
  return 0;
}

SNUGFIT_KERNEL int32_t snugfit_opencl_download(snugfit_opencl *session, int32_t memory, void *host,
                                               size_t size) {
  SNUGFIT_OPENCL_REQUIRE_INIT(session);
  SNUGFIT_OPENCL_TRY(session, clEnqueueReadBuffer, session->queue, session->handles[memory],
                     CL_TRUE, 0, size, host, 0, NULL, NULL);
  return 0;
}

SNUGFIT_KERNEL int32_t snugfit_opencl_upload(snugfit_opencl *session, int32_t memory,
                                             const void *host, size_t size) {
  SNUGFIT_OPENCL_REQUIRE_INIT(session);
  SNUGFIT_OPENCL_TRY(session, clEnqueueWriteBuffer, session->queue, session->handles[memory],
                     CL_TRUE, 0, size, host, 0, NULL, NULL);
  return 0;
}

typedef struct {
  size_t batch, positions, channels; /* of the tensor; positions are its height times its width */
  size_t width, height;              /* of its texture */
} snugfit_opencl_packing;

/* Packs a float32 tensor straight into its texture. All scopes keep the pixels in one order. */
SNUGFIT_KERNEL int32_t snugfit_opencl_upload_texture(snugfit_opencl *session, int32_t memory,
                                                     const void *host,
                                                     const snugfit_opencl_packing *packing) {
  SNUGFIT_OPENCL_REQUIRE_INIT(session);
  const size_t origin[3] = {0, 0, 0}, region[3] = {packing->width, packing->height, 1};
  const size_t channels = packing->channels;
  size_t pitch, x = 0;
  cl_int error;
  uint8_t *const mapped = clEnqueueMapImage(session->queue, session->handles[memory], CL_TRUE,
                                            CL_MAP_WRITE_INVALIDATE_REGION, origin, region, &pitch,
                                            NULL, 0, NULL, NULL, &error);
  if (error != CL_SUCCESS) return snugfit_opencl_status(session, "clEnqueueMapImage", error);
  uint8_t *row = mapped;
  for (size_t image = 0; image < packing->batch; ++image) {
    for (size_t channel = 0; channel < channels; channel += 4) {
      const size_t lanes = channels - channel < 4 ? channels - channel : 4;
      const float *from = (const float *)host + image * packing->positions * channels + channel;
      for (size_t position = 0; position < packing->positions; ++position) {
        float pixel[4] = {0, 0, 0, 0};
        memcpy(pixel, from + position * channels, lanes * sizeof(float));
        memcpy(row + x * sizeof pixel, pixel, sizeof pixel);
        if (++x == packing->width) x = 0, row += pitch;
      }
    }
  }
  SNUGFIT_OPENCL_TRY(session, clEnqueueUnmapMemObject, session->queue, session->handles[memory],
                     mapped, 0, NULL, NULL);
  return 0;
}
