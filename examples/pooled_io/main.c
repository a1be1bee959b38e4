/* The input and output lie in the workspace, which the firmware owns and may use between runs. */
#include <string.h>

#include "samples.h"
#include "shapes.h"

static uint8_t sram[SHAPES_SRAM_WORKSPACE_POOL_SIZE]
    __attribute__((aligned(SHAPES_SRAM_WORKSPACE_POOL_ALIGNMENT)));

int main(void) {
  struct shapes_workspace_pools pools = {.sram = sram};
  const struct shapes_inputs inputs = shapes_map_inputs(&pools);
  const struct shapes_outputs outputs = shapes_map_outputs(&pools);

  while (next_picture(inputs.image)) {
    if (shapes_run(&pools) != 0) return 1;
    score(outputs.scores);
    memset(sram, 0xA5, sizeof sram); /* stands for other work */
  }
  return print_score();
}
