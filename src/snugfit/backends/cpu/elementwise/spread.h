/* Two inputs broadcast to the output's shape, for a kernel that knows only runs.
 *
 * Along an output row, an input stays on each of its elements for `hold` results, and starts again
 * when its own row ends. One with a single slot does the same from row to row. Where that would
 * make runs short, its elements are first written out on the stack as the results meet them.
 */
#ifndef SNUGFIT_SPREAD_H
#define SNUGFIT_SPREAD_H

#include "common/runs.h"

#define SNUGFIT_SPREAD_BYTES 256
#define SNUGFIT_SPREAD_SLACK 16 /* into which snugfit_repeat_16 may run on */

typedef void snugfit_run(const void *table, const void *a, const void *b, void *to, int32_t bytes);

/* An input's way through some adjacent rows of the output. All sizes are in bytes. */
typedef struct {
  const uint8_t *start;
  int32_t period;
  int32_t hold; /* which is an element's size for one that moves on at once */
} snugfit_pattern;

/* Writes an element all over `bytes`, or a little more. */
SNUGFIT_INLINED void snugfit_repeat_element(uint8_t *to, const uint8_t *from, int32_t size,
                                            int32_t bytes) {
  const uint32_t word = size == 1   ? 0x01010101u * *from
                        : size == 2 ? 0x00010001u * snugfit_load_half(from)
                                    : snugfit_load_word(from);
  do {
    snugfit_repeat_16(to, word);
    to += 16, bytes -= 16;
    SNUGFIT_OPAQUE(bytes);
  } while (bytes > 0);
}

/* Repeats a short period in the buffer, until that holds the `total` or has no room for more. */
SNUGFIT_INLINED void snugfit_repeat_period(snugfit_pattern *input, uint8_t *buffer, int32_t room,
                                           int32_t size, int32_t total) {
  const int32_t period = input->period;
  if (period >= total || 2 * period > room || input->hold > size) return;
  const int32_t bytes = total <= room ? total : room - room % period;
  if (period == size) {
    snugfit_repeat_element(buffer, input->start, size, bytes);
  } else {
    snugfit_move(buffer, input->start, period);
    for (int32_t done = period; done < bytes; done *= 2) {
      snugfit_move(buffer + done, buffer, snugfit_smaller(done, bytes - done));
    }
  }
  input->start = buffer, input->period = bytes;
}

/* Fills the buffer with `bytes` of an input that holds its elements, from `done` on. */
SNUGFIT_OUTLINED void snugfit_hold(const snugfit_pattern *input, uint8_t *buffer, int32_t size,
                                   int32_t done, int32_t bytes) {
  const int32_t hold = input->hold;
  const uint8_t *const start = input->start, *const end = start + input->period;
  const uint8_t *element = start + done / hold * size % input->period;
  for (int32_t rest = hold - done % hold; bytes > 0; buffer += rest, bytes -= rest, rest = hold) {
    rest = snugfit_smaller(rest, bytes);
    snugfit_repeat_element(buffer, element, size, rest);
    if ((element += size) == end) element = start;
  }
}

SNUGFIT_OUTLINED void snugfit_spread(snugfit_run *run, const void *table,
                                     const snugfit_pattern *inputs, uint8_t *to, int32_t size,
                                     int32_t total) {
  uint32_t words[(SNUGFIT_SPREAD_BYTES + 2 * SNUGFIT_SPREAD_SLACK) / 4];
  snugfit_pattern left = inputs[0], right = inputs[1];
  const int both = left.period < total && right.period < total;
  const int32_t room = SNUGFIT_SPREAD_BYTES >> both;
  uint8_t *const left_buffer = (uint8_t *)words;
  uint8_t *const right_buffer = left_buffer + both * (room + SNUGFIT_SPREAD_SLACK);
  snugfit_repeat_period(&left, left_buffer, room, size, total);
  snugfit_repeat_period(&right, right_buffer, room, size, total);
  if (left.hold > size) left.start = left_buffer, left.period = room;
  if (right.hold > size) right.start = right_buffer, right.period = room;

  /* Each input is now adjacent elements that start again, or are renewed, at the period's end. */
  for (int32_t done = 0, x = 0, y = 0, bytes; done < total; done += bytes) {
    const int32_t most = snugfit_smaller(room, total - done);
    if (left.hold > size && x == 0) snugfit_hold(inputs, left_buffer, size, done, most);
    if (right.hold > size && y == 0) snugfit_hold(inputs + 1, right_buffer, size, done, most);
    bytes = snugfit_smaller(total - done, snugfit_smaller(left.period - x, right.period - y));
    run(table, left.start + x, right.start + y, to + done, bytes);
    if ((x += bytes) == left.period) x = 0;
    if ((y += bytes) == right.period) y = 0;
  }
}

/* Starts an input at row y, and lowers `*count` to the rows that it can take as one. */
SNUGFIT_INLINED const uint8_t *snugfit_start_input(const void *operand, snugfit_rows rows,
                                                   int32_t hold, int32_t output_bytes, int32_t y,
                                                   int32_t *count) {
  if (rows.slots == 1) return operand;
  if (rows.bytes * hold != output_bytes) *count = 1;
  return (const uint8_t *)operand + snugfit_find_rows(rows, y, count);
}

#define snugfit_period(rows, count) ((rows).slots == 1 ? (rows).bytes : (count) * (rows).bytes)

/* Defines the kernel `name`. Its table has the `fields`, and the statements compute a run. */
#define SNUGFIT_PAIR_KERNEL(name, Type, fields, ...)                                              \
  typedef struct {                                                                                \
    snugfit_rows left, right, output;                                                             \
    uint16_t left_hold, right_hold;                                                               \
    fields;                                                                                       \
  } name##_params;                                                                                \
                                                                                                  \
  SNUGFIT_OUTLINED void name##_run(const void *table, const void *left, const void *right,        \
                                   void *output, int32_t bytes) {                                 \
    const name##_params *const p = table;                                                         \
    const Type *a = left, *b = right;                                                             \
    Type *to = output;                                                                            \
    int32_t count = (int32_t)((uint32_t)bytes / sizeof(Type));                                    \
    __VA_ARGS__;                                                                                  \
  }                                                                                               \
                                                                                                  \
  SNUGFIT_KERNEL void name(const name##_params *p, int32_t first, int32_t end, const void *left,  \
                           const void *right, void *output) {                                     \
    const int32_t bytes = p->output.bytes, size = sizeof(Type);                                   \
    if (end == 1 && p->left.bytes == bytes && p->right.bytes == bytes) {                          \
      name##_run(p, left, right, output, bytes);                                                  \
      return;                                                                                     \
    }                                                                                             \
    for (int32_t rows; first < end; first += rows) {                                              \
      snugfit_pattern inputs[2];                                                                  \
      rows = end - first;                                                                         \
      uint8_t *const to = (uint8_t *)output + snugfit_find_rows(p->output, first, &rows);         \
      inputs[0].start = snugfit_start_input(left, p->left, p->left_hold, bytes, first, &rows);    \
      inputs[1].start = snugfit_start_input(right, p->right, p->right_hold, bytes, first, &rows); \
      inputs[0].period = snugfit_period(p->left, rows);                                           \
      inputs[1].period = snugfit_period(p->right, rows);                                          \
      if (inputs[0].period == rows * bytes && inputs[1].period == rows * bytes) {                 \
        name##_run(p, inputs[0].start, inputs[1].start, to, rows * bytes);                        \
      } else {                                                                                    \
        inputs[0].hold = p->left_hold * size, inputs[1].hold = p->right_hold * size;              \
        snugfit_spread(name##_run, p, inputs, to, size, rows * bytes);                            \
      }                                                                                           \
    }                                                                                             \
  }

#endif
