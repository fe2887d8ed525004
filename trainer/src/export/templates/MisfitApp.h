/* Written by `misfit export`; do not edit. */
#ifndef MISFIT_APP_H
#define MISFIT_APP_H

#include <Arduino.h>

#include "misfit.h"

// These cores reserve less stack than a poll takes, and put no limit on where it lies.
#if defined(ARDUINO_ARCH_RENESAS) || \
    (defined(ARDUINO_ARCH_RP2040) && !defined(ARDUINO_ARCH_MBED) && !defined(__FREERTOS))
#define MISFIT_APP_LENDS_STACK
#endif

// The whole application on a serial port, for `misfit capture`, `monitor` and `learn`. With
// config.flash, `push` and `alarms` work too, and lessons outlast a power cut.
//
// RamBytes is the largest model's NAME_LEARNING_RAM_BYTES. QueueCounts is how many readings can
// wait for poll().
template <size_t RamBytes, size_t QueueCounts = 256> class MisfitApp {
public:
  // Set config.sensor, and config.model if there is one, before begin().
  misfit_app_config config = misfit_app_config();

  MisfitApp() = default;
  // The library keeps pointers into the memory, so it must stay where it is.
  MisfitApp(const MisfitApp &) = delete;
  MisfitApp &operator=(const MisfitApp &) = delete;

  // Starts on a port at 115,200 baud, which is then misfit's alone. If it gives false, error() says why.
  bool begin(Stream &port) {
    config.context = &port;
    config.read = readPort;
    config.write = writePort;
    config.micros = readClock;
    config.sensor.queue_counts = QueueCounts;
#ifdef MISFIT_APP_LENDS_STACK
    if (!config.stack) {
      config.stack = stack_;
      config.stack_bytes = sizeof stack_;
    }
#endif
    result_ = misfit_app_start(&config, memory_, sizeof memory_, &app_);
    return result_ == MISFIT_OK;
  }

  // Adds one count of each channel. An interrupt may call it.
  template <size_t Channels> void add(const int32_t (&sample)[Channels]) {
    misfit_app_add_samples(app_, sample, Channels);
  }
  // Adds one reading of each channel, to the nearest config.sensor.count_size.
  template <size_t Channels> void add(const float (&sample)[Channels]) {
    int32_t counts[Channels];
    for (size_t channel = 0; channel < Channels; channel++) {
      const float count = sample[channel] / config.sensor.count_size;
      // A reading that is no number, or fits no count, is a lost sample.
      if (!(count > -2e9f && count < 2e9f)) {
        return gap();
      }
      counts[channel] = static_cast<int32_t>(count < 0 ? count - 0.5f : count + 0.5f);
    }
    add(counts);
  }
  // Reports that samples were lost.
  void gap() { misfit_app_gap(app_); }

  // Call it in every loop(). It gives true if there is a new verdict.
  bool poll() { return misfit_app_poll(app_, &status_) == MISFIT_VERDICT; }
  // Such as press(MISFIT_BUTTON_ACKNOWLEDGE).
  void press(misfit_button button) { misfit_app_press(app_, button); }

  // Whether the alarm is on, or nothing is being watched because of a fault.
  bool alarm() const { return status_.needs_attention; }
  // How bad the machine is: MISFIT_LEVEL_NORMAL, _CHANGED, _WARNING or _DANGER.
  misfit_level level() const { return static_cast<misfit_level>(status_.verdict.level); }
  // The error of begin(), or MISFIT_OK.
  misfit_result error() const { return result_; }

  // For the rest of misfit.h.
  const misfit_app_status &status() const { return status_; }
  misfit_app *handle() { return app_; }

private:
  static size_t readPort(void *context, uint8_t *to, size_t room) {
    Stream &port = *static_cast<Stream *>(context);
    size_t length = 0;
    while (length < room && port.available() > 0) {
      to[length++] = static_cast<uint8_t>(port.read());
    }
    return length;
  }
  static void writePort(void *context, const uint8_t *from, size_t length) {
    static_cast<Stream *>(context)->write(from, length);
  }
  static uint32_t readClock(void *) { return micros(); }

  uint64_t memory_[MISFIT_APP_MEMORY_WORDS(RamBytes, QueueCounts)];
#ifdef MISFIT_APP_LENDS_STACK
  // A kilobyte is for the port and for interrupts.
  uint64_t stack_[(MISFIT_APP_STACK_BYTES + 1024) / 8];
#endif
  misfit_app *app_ = nullptr;
  misfit_app_status status_ = misfit_app_status();
  misfit_result result_ = MISFIT_ERROR_NULL;
};

#endif
