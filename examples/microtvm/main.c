/* Uses nothing but what microTVM's generated header declared. */
#include "samples.h"
#include "tvmgen_default.h"

__attribute__((aligned(16))) static uint8_t sram[TVMGEN_DEFAULT_SRAM_WORKSPACE_POOL_SIZE];
__attribute__((aligned(16))) static const uint8_t flash[TVMGEN_DEFAULT_FLASH_CONSTANT_POOL_SIZE] = {
    TVMGEN_DEFAULT_FLASH_CONSTANT_POOL_DATA};

int main(void) {
  int8_t image[TVMGEN_DEFAULT_IMAGE_SIZE], scores[TVMGEN_DEFAULT_SCORES_SIZE];
  struct tvmgen_default_inputs inputs = {.image = image};
  struct tvmgen_default_outputs outputs = {.scores = scores};
  struct tvmgen_default_workspace_pools pools = {.sram = sram, .flash = (void *)flash};

  while (next_picture(image)) {
    if (tvmgen_default_run(&inputs, &outputs, &pools) != 0) return 1;
    score(scores);
  }
  return print_score();
}
