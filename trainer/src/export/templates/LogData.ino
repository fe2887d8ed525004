// Prints samples as CSV. Save them to a file while the machine is healthy, and train on it:
//
//   misfit train normal.csv -o new.misfit

#include <@model@.h>

const int CHANNELS = @MODEL@_CHANNEL_COUNT;
// A model that was trained without a rate gets one sample a second.
const double PERIOD_US = 1e6 / (@MODEL@_RATE_HZ > 0 ? @MODEL@_RATE_HZ : 1);

double due_us;  // When the next sample is due, from the start.
uint64_t elapsed_us;
uint32_t last_us;

// Replace this with your sensor. Watch.ino must read it in the same way.
void readSensor(float *sample) {
  for (int channel = 0; channel < CHANNELS; channel++) {
    sample[channel] = analogRead(A0 + channel);
  }
}

void setup() {
  Serial.begin(115200);
  while (!Serial) {
  }
  Serial.print("time (us)");
  for (int channel = 0; channel < CHANNELS; channel++) {
    Serial.print(',');
#ifdef @MODEL@_CHANNEL_NAMES
    static const char *const names[] = @MODEL@_CHANNEL_NAMES;
    Serial.print('"');
    for (const char *letter = names[channel]; *letter; letter++) {
      if (*letter == '"') {
        Serial.print('"');  // CSV doubles a quote.
      }
      Serial.print(*letter);
    }
    Serial.print('"');
#else
    Serial.print("channel ");
    Serial.print(channel + 1);
#endif
  }
  Serial.println();
  last_us = micros();
}

void loop() {
  uint32_t now_us = micros();
  elapsed_us += now_us - last_us;  // Right also when micros() wraps.
  last_us = now_us;
  if (elapsed_us < due_us) {
    return;
  }
  // If the port is too slow for the rate, samples are skipped, and the time column shows it.
  while (due_us <= elapsed_us) {
    due_us += PERIOD_US;
  }

  float sample[CHANNELS];
  readSensor(sample);
  Serial.print(now_us);
  for (int channel = 0; channel < CHANNELS; channel++) {
    Serial.print(',');
    Serial.print(sample[channel], 5);
  }
  Serial.println();
}
