/* The project's code for TFLite Micro, which after.c replaces. */
#include <string.h>

#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_mutable_op_resolver.h"

extern const unsigned char g_model[];

alignas(16) static uint8_t arena[12 * 1024]; /* found by trial */
static tflite::MicroMutableOpResolver<4> operators;
static tflite::MicroInterpreter *interpreter;

extern "C" bool classifier_start(void) {
  operators.AddConv2D();
  operators.AddMean();
  operators.AddFullyConnected();
  operators.AddSoftmax();
  static tflite::MicroInterpreter only(tflite::GetModel(g_model), operators, arena, sizeof arena);
  interpreter = &only;
  return interpreter->AllocateTensors() == kTfLiteOk;
}

extern "C" const int8_t *classify(const int8_t *picture) {
  memcpy(interpreter->input(0)->data.int8, picture, interpreter->input(0)->bytes);
  return interpreter->Invoke() == kTfLiteOk ? interpreter->output(0)->data.int8 : nullptr;
}
