#include "wav.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { PCM = 1, EXTENSIBLE = 0xFFFE, FORMAT_SIZE = 16, EXTENSION_SIZE = 24 };

static void fail(const struct wav *wav, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: ", wav->path);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

/* Little-endian, whatever the machine is. */
static uint32_t read_number(struct wav *wav, int bytes) {
  uint32_t number = 0;
  for (int index = 0; index < bytes; ++index) {
    int byte = getc(wav->file);
    if (ferror(wav->file)) fail(wav, "%s", strerror(errno));
    if (byte == EOF) {
      fail(wav, "truncated: it ends %s",
           wav->samples_left ? "before the last of its samples" : "before any samples");
    }
    number |= (uint32_t)byte << 8 * index;
  }
  return number;
}

/* A chunk's name, as `read_number` gives it. */
static uint32_t name(const char letters[4]) {
  return (uint32_t)(letters[0] | letters[1] << 8 | letters[2] << 16 | letters[3] << 24);
}

/* By reading, so that a pipe works too. */
static void skip(struct wav *wav, uint32_t bytes) {
  while (bytes--) read_number(wav, 1);
}

static void check_format(struct wav *wav, uint32_t size, unsigned long wanted_rate) {
  if (size < FORMAT_SIZE) fail(wav, "damaged: its format chunk is too short");
  unsigned long encoding = read_number(wav, 2);
  unsigned long channels = read_number(wav, 2);
  unsigned long rate = read_number(wav, 4);
  skip(wav, 6); /* Bytes per second and per frame follow from the rest. */
  unsigned long bits = read_number(wav, 2);
  size -= FORMAT_SIZE;
  if (encoding == EXTENSIBLE && size >= EXTENSION_SIZE) {
    skip(wav, 8); /* The real encoding is the start of the GUID after these. */
    encoding = read_number(wav, 2);
    size -= 10;
  }
  skip(wav, size);

  if (encoding != PCM) fail(wav, "has encoding %lu; convert it to 16-bit PCM", encoding);
  if (bits != 16) fail(wav, "has %lu-bit samples; convert it to 16-bit PCM", bits);
  if (channels != 1) fail(wav, "has %lu channels; mix it down to mono", channels);
  if (rate != wanted_rate) fail(wav, "is at %lu Hz; resample it to %lu Hz", rate, wanted_rate);
}

struct wav wav_open(const char *path, uint32_t rate) {
  struct wav wav = {path, fopen(path, "rb"), 0};
  if (!wav.file) fail(&wav, "%s", strerror(errno));
  if (read_number(&wav, 4) != name("RIFF")) fail(&wav, "not a WAV file");
  skip(&wav, 4);
  if (read_number(&wav, 4) != name("WAVE")) fail(&wav, "not a WAV file");

  for (bool has_format = false;;) {
    uint32_t chunk = read_number(&wav, 4);
    uint32_t size = read_number(&wav, 4);
    if (chunk == name("data")) {
      if (!has_format) fail(&wav, "damaged: no format chunk comes before its samples");
      wav.samples_left = size / 2;
      return wav;
    }
    if (chunk == name("fmt ")) {
      check_format(&wav, size, rate);
      has_format = true;
    } else {
      skip(&wav, size);
    }
    skip(&wav, size % 2); /* Chunks start at even offsets. */
  }
}

bool wav_read(struct wav *wav, int16_t *samples, uint32_t count) {
  if (wav->samples_left < count) {
    skip(wav, 2 * wav->samples_left); /* They too may be missing. */
    fclose(wav->file);
    return false;
  }
  for (uint32_t index = 0; index < count; ++index) samples[index] = (int16_t)read_number(wav, 2);
  wav->samples_left -= count;
  return true;
}
