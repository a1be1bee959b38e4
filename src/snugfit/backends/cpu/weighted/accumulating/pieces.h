/* Walks one long vector that lies in rows, of which a ring may hold only a few. */
#ifndef SNUGFIT_PIECES_H
#define SNUGFIT_PIECES_H

#include "common/runs.h"

typedef struct {
  int32_t height;   /* of the input */
  int32_t together; /* rows of the input in one of the kernel's, since short ones are slow */
} snugfit_pieces;

/* The statements, for each run of `count` adjacent `values`. They are those from `start` on. */
#define SNUGFIT_EACH_PIECE(Value, ...)                                               \
  const int32_t stop = snugfit_smaller(end * p->pieces.together, p->pieces.height);  \
  const int32_t width = p->input.bytes / (int32_t)sizeof(Value);                     \
  for (int32_t y = first * p->pieces.together, rows; y < stop; y += rows) {          \
    rows = stop - y;                                                                 \
    const Value *const values =                                                      \
        (const void *)((const char *)input + snugfit_find_rows(p->input, y, &rows)); \
    const int32_t start = y * width, count = rows * width;                           \
    __VA_ARGS__;                                                                     \
  }

#endif
