/* Reads a WAV file of 16-bit mono PCM. It stands in for the firmware's microphone.
 * Any other file, or a damaged one, ends the program with a message. */
#ifndef WAV_H
#define WAV_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct wav {
  const char *path;
  FILE *file;
  uint32_t samples_left;
};

/* The file must have this rate, in hertz. */
struct wav wav_open(const char *path, uint32_t rate);

/* Once fewer than `count` samples are left, closes the file and returns false. */
bool wav_read(struct wav *wav, int16_t *samples, uint32_t count);

#endif
