/* The input and output lie in the workspace, which the firmware owns and may use between runs. */
#include <string.h>

#include "samples.h"
#include "shapes.h"

static uint8_t sram[SHAPES_SRAM_WORKSPACE_POOL_SIZE]
    __attribute__((aligned(SHAPES_SRAM_WORKSPACE_POOL_ALIGNMENT)));

int main(void) {
  struct shapes_workspace_pools pools = {.sram = sram};

  while (next_picture(shapes_input_image(&pools))) {
    if (shapes_run(&pools) != 0) return 1;
    score(shapes_output_scores(&pools));
    memset(sram, 0xA5, sizeof sram); /* stands for other work */
  }
  return print_score();
}
