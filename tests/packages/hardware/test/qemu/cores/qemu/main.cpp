#include <stdio.h>

#include "Arduino.h"

extern "C" void snugfit_count_start();
extern "C" uint64_t snugfit_count_stop();

Port Serial;
void Port::print(const char *text) { printf("%s", text); }
void Port::print(long number) { printf("%ld", number); }
void Port::print(unsigned long number) { printf("%lu", number); }
void Port::print(double number, int digits) { printf("%.*f", digits, number); }

unsigned long micros() {
  static bool counting;
  counting = !counting;
  if (!counting) return snugfit_count_stop();
  snugfit_count_start();
  return 0;
}

int main() {
  setup();
  loop();
  return fflush(stdout);
}
