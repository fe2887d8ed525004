// The part of Arduino's API that the example sketches use.
#ifndef ARDUINO_H
#define ARDUINO_H

#include <stddef.h>
#include <stdint.h>

#define LED_BUILTIN 13
enum { LOW = 0, HIGH = 1, OUTPUT = 1, A0 = 14 };

void setup();
void loop();

uint32_t micros();
void delay(uint32_t ms);
int analogRead(int pin);
void pinMode(int pin, int mode);
void digitalWrite(int pin, int level);

struct Stream {
  int available();
  int read();
  void write(const uint8_t *bytes, size_t length);
  void begin(long baud);
  explicit operator bool() const { return true; }
  void print(const char *text);
  void print(char letter);
  void print(int number);
  void print(uint32_t number);
  void print(double number, int decimals);
  void println() { print("\r\n"); }
  template <typename T> void println(T value) {
    print(value);
    println();
  }
};
extern Stream Serial;

#endif
