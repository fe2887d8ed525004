// Runs a sketch until three analog pins have played a recording. The test writes counts.h.
#include "Arduino.h"

#include "counts.h"
extern "C" {
#include "bare.h"
}

static const int16_t counts[] = {COUNTS};
static const size_t CHANNELS = 3;
static size_t readings;
// It wraps during the recording, as a real one does every 72 minutes.
static uint32_t clock_us = 0u - 3000000;
static int led;

SerialPort Serial;

uint32_t micros() { return clock_us; }
int analogRead(int pin) { return counts[readings++ / CHANNELS * CHANNELS + (pin - A0)]; }
void pinMode(int, int) {}

void digitalWrite(int, int level) {
  if (level != led) {
    print(level == HIGH ? "LED on\n" : "LED off\n");
  }
  led = level;
}

void SerialPort::begin(long) {}
void SerialPort::print(const char *text) { ::print(text); }
void SerialPort::print(uint32_t number) { print_number(number, 1); }

void SerialPort::print(char letter) {
  const char text[] = {letter, 0};
  print(text);
}

void SerialPort::print(int number) {
  print(number < 0 ? "-" : "");
  print_number(number < 0 ? -number : number, 1);
}

void SerialPort::print(double number, int decimals) {
  print(number < 0 ? "-" : "");
  number = number < 0 ? -number : number;
  const uint32_t whole = static_cast<uint32_t>(number);
  double fraction = number - whole;
  for (int place = 0; place < decimals; place++) {
    fraction *= 10;
  }
  print(whole);
  print('.');
  print_number(static_cast<uint32_t>(fraction), decimals);
}

// The compiler calls it to clear a struct.
extern "C" void *memset(void *to, int byte, size_t length) {
  for (size_t at = 0; at < length; at++) {
    static_cast<volatile char *>(to)[at] = static_cast<char>(byte);
  }
  return to;
}

extern void (*init_start[])(), (*init_end[])();

int main() {
  for (auto constructor = init_start; constructor != init_end; constructor++) {
    (*constructor)();
  }
  setup();
  while (readings < sizeof counts / sizeof counts[0]) {
    clock_us += 250;
    loop();
  }
  return 0;
}
