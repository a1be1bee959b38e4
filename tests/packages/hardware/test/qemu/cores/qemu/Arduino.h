// As much of Arduino's interface as the example uses, and some of the macros that come with it.
#pragma once
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define INPUT 0
#define OUTPUT 1
#define PI 3.14159
#define min(a, b) ((a) < (b) ? (a) : (b))
#define abs(x) ((x) > 0 ? (x) : -(x))
#define round(x) ((x) >= 0 ? (long)((x) + 0.5) : (long)((x) - 0.5))

struct Port {
  void begin(unsigned long) {}
  void print(const char *text);
  void print(long number);
  void print(unsigned long number);
  void print(double number, int digits);
  void println() { print("\n"); }
  template <typename T>
  void println(T value) {
    print(value);
    println();
  }
};
extern Port Serial;

// Every second call gives the instructions since the call before it.
unsigned long micros();
inline void delay(unsigned long) {}
void setup();
void loop();
