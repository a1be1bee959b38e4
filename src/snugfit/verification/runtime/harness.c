/* Carries out the commands in the file "script", and answers in the file "answers".
 *
 * It knows nothing of any model: script.py describes the commands. A probed library calls back
 * after every kernel and condition, and the script then goes on from inside the run.
 */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

#ifdef SNUGFIT_SANITIZED
#include <sanitizer/asan_interface.h>
#else
#define __asan_poison_memory_region(address, size) ((void)(address), (void)(size))
#define __asan_unpoison_memory_region(address, size) ((void)(address), (void)(size))
#endif

/* The build defines this as the names of script.py's opcodes, in their order. It also defines
 * SNUGFIT_NOT_READY, the status of a run that halts early. */
enum opcode { SNUGFIT_OPCODES };

enum { POISON_BYTE = 0x7B, MARGIN = 32, NOT_FOUND = -1, SANITIZER_GRANULE = 8 };

typedef struct {
  int32_t opcode, subject, offset, size;
} command;

static FILE *script, *answers;
static FILE *decisions; /* open while running freely */
static int32_t decisions_left;
static const snugfit_model *model;
static int32_t status; /* of the last run */

/* Not every C library flushes its files on exit. */
static void fail(void) {
  if (answers != NULL) fflush(answers);
  exit(EXIT_FAILURE);
}

static void require(int condition, const char *otherwise) {
  if (condition) return;
  fprintf(stderr, "%s\n", otherwise);
  fail();
}

static void take(void *bytes, size_t size) {
  require(fread(bytes, 1, size, script) == size, "the harness could not read its script");
}

static void give(const void *bytes, size_t size) {
  require(fwrite(bytes, 1, size, answers) == size, "the harness could not write its answers");
}

static void answer(int64_t number) { give(&number, sizeof number); }

static uint8_t *allocate(size_t size) {
  uint8_t *block = malloc(size + 1); /* not 0, for which malloc may give NULL */
  require(block != NULL, "the harness ran out of memory");
  return block;
}

/* To a new address, aligned as asked and no better, with a margin on each side. */
static void move(snugfit_area *area, size_t size, size_t alignment) {
  uint8_t *block = allocate(size + 2 * (MARGIN + alignment));
  free(area->block);
  area->block = block;
  block += MARGIN;
  area->address = block + (alignment - (uintptr_t)block) % (2 * alignment);
}

static int32_t find_unpoisoned(const uint8_t *bytes, int32_t size) {
  int32_t index = 0;
  for (uint32_t word; index + 4 <= size; index += 4) {
    memcpy(&word, bytes + index, 4);
    if (word != POISON_BYTE * 0x01010101u) break;
  }
  for (; index < size; ++index) {
    if (bytes[index] != POISON_BYTE) return index;
  }
  return NOT_FOUND;
}

static int32_t find_changed(const uint8_t *bytes, const uint8_t *saved, int32_t size) {
  if (memcmp(bytes, saved, size) == 0) return NOT_FOUND;
  int32_t index = 0;
  while (bytes[index] == saved[index]) ++index;
  return index;
}

/* The sanitizer can forbid only the end of a granule, so take the whole of the first one. */
static void forbid(const uint8_t *bytes, size_t size) {
  const size_t before = (uintptr_t)bytes % SANITIZER_GRANULE;
  __asan_poison_memory_region(bytes - before, size + before);
}

static void touch_memory(command next) {
  uint8_t *bytes = snugfit_areas[next.subject].address + next.offset;
  uint8_t *saved = snugfit_areas[next.subject].shadow + next.offset;
  switch (next.opcode) {
    case LOAD:
      take(saved, next.size);
      break;
    case DUMP:
      give(saved, next.size);
      break;
    case POISON:
      memset(bytes, POISON_BYTE, next.size);
      break;
    case SAVE:
      memcpy(saved, bytes, next.size);
      break;
    case RESTORE:
      memcpy(bytes, saved, next.size);
      break;
    case FIND_UNPOISONED:
      answer(find_unpoisoned(bytes, next.size));
      break;
    case FIND_CHANGED:
      answer(find_changed(bytes, saved, next.size));
      break;
    case ALLOW:
      __asan_unpoison_memory_region(bytes, next.size);
      break;
    case FORBID:
      forbid(bytes, next.size);
      break;
  }
}

static command expect(enum opcode event) {
  command next;
  take(&next, sizeof next);
  require(next.opcode == (int32_t)event, "the library's kernel calls are not those of its plan");
  return next;
}

static void run_model(enum opcode how, int may_fail) {
  uint64_t measurement;
  /* How far the answers got tells where a program died. */
  fflush(answers);
  if (how == RUN_COUNTING) {
    snugfit_count_start();
    status = model->run();
    measurement = snugfit_count_stop();
  } else {
    measurement = snugfit_stack_used(model->run, &status);
  }
  if (status != 0 && status != SNUGFIT_NOT_READY && !may_fail) {
    fprintf(stderr, "the run returned status %ld\n", (long)status);
    fail();
  }
  expect(RETURNED);
  answer(measurement);
}

static void serve(void) {
  for (;;) {
    command next;
    take(&next, sizeof next);
    switch (next.opcode) {
      case ALLOCATE:
        move(&snugfit_areas[next.subject], next.size, next.offset);
        break;
      case SHADOW:
        snugfit_areas[next.subject].shadow = memset(allocate(next.size), POISON_BYTE, next.size);
        break;
      case ANNOUNCE:
        snugfit_announce(snugfit_areas[next.subject].address);
        break;
      case BIND:
        model = &snugfit_models[next.subject];
        model->bind();
        break;
      case RESET:
        model->reset();
        break;
      case RUN_COUNTING:
      case RUN_ON_PAINTED_STACK:
        run_model(next.opcode, next.subject);
        break;
      case STATUS:
        answer(status);
        break;
      case RUN_FREELY:
        decisions = fopen("decisions", "wb");
        require(decisions != NULL, "the harness could not open its files");
        decisions_left = next.size;
        break;
      case YIELD:
        fflush(answers);
        return;
      default:
        touch_memory(next);
    }
  }
}

void snugfit_probe(void) {
  if (decisions != NULL) return;
  const uint64_t instructions = snugfit_count_stop();
  expect(PROBED);
  answer(instructions);
  serve();
  snugfit_count_start();
}

int snugfit_probe_condition(uint8_t value) {
  const uint8_t holds = value != 0;
  if (decisions != NULL) {
    /* Flushed, so that a crash can be traced to its call. */
    const int written = fputc(holds, decisions) != EOF && fflush(decisions) == 0;
    require(written, "the harness could not write its answers");
    require(--decisions_left > 0, "the library's loops go on for too long");
  } else {
    snugfit_count_stop();
    require(expect(TESTED).subject == holds, "a condition depends on memory outside its footprint");
    serve();
    snugfit_count_start();
  }
  return holds;
}

/* A source of the user's may define this. */
__attribute__((weak)) void *snugfit_verify_device(const char *name) {
  (void)name;
  return NULL;
}

int main(void) {
  script = fopen("script", "rb");
  answers = fopen("answers", "wb");
  require(script != NULL && answers != NULL, "the harness could not open its files");
  serve();
  return fclose(answers) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
