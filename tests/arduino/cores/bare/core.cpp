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
// The PC sends these again every second.
static const uint8_t requests[] = {REQUESTS};
static size_t received;

Stream Serial;

uint32_t micros() { return clock_us; }
int analogRead(int pin) { return counts[readings++ / CHANNELS * CHANNELS + (pin - A0)]; }
void delay(uint32_t ms) { clock_us += 1000 * ms; }
void pinMode(int, int) {}

void digitalWrite(int, int level) {
  if (level != led) {
    print(level == HIGH ? "LED on\n" : "LED off\n");
  }
  led = level;
}

int Stream::available() { return sizeof requests - received; }
int Stream::read() { return requests[received++]; }

void Stream::write(const uint8_t *bytes, size_t length) {
  print("sent");
  for (size_t at = 0; at < length; at++) {
    print(' ');
    print(bytes[at]);
  }
  println();
}

void Stream::begin(long) {}
void Stream::print(const char *text) { ::print(text); }
void Stream::print(uint32_t number) { print_number(number, 1); }

void Stream::print(char letter) {
  const char text[] = {letter, 0};
  print(text);
}

void Stream::print(int number) {
  print(number < 0 ? "-" : "");
  print_number(number < 0 ? -number : number, 1);
}

void Stream::print(double number, int decimals) {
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
extern "C" __attribute__((used)) void *memset(void *to, int byte, size_t length) {
  for (size_t at = 0; at < length; at++) {
    static_cast<volatile char *>(to)[at] = static_cast<char>(byte);
  }
  return to;
}

// And this one to copy a struct.
extern "C" __attribute__((used)) void *memcpy(void *to, const void *from, size_t length) {
  for (size_t at = 0; at < length; at++) {
    static_cast<volatile char *>(to)[at] = static_cast<const char *>(from)[at];
  }
  return to;
}

extern void (*init_start[])(), (*init_end[])();

// Inlined by LTO, it would use the FPU before that is on.
__attribute__((noinline)) int main() {
  for (auto constructor = init_start; constructor != init_end; constructor++) {
    (*constructor)();
  }
  setup();
  while (readings < sizeof counts / sizeof counts[0]) {
    clock_us += 250;
    received = clock_us % 1000000 < 250 ? 0 : received;
    loop();
  }
  return 0;
}
