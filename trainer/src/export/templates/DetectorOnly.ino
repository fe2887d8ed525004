// The detector alone: the smallest sketch, which leaves the serial port to you.
// It prints each verdict, and lights the LED during an alarm.

#include <@model@.h>
#include <MisfitDetector.h>

const int CHANNELS = @MODEL@_CHANNEL_COUNT;
// A model that was trained without a rate gets one sample a second.
const uint32_t PERIOD_US = 1e6 / (@MODEL@_RATE_HZ > 0 ? @MODEL@_RATE_HZ : 1) + 0.5;

MisfitDetector<@MODEL@_RAM_BYTES> detector;
uint32_t last_us;  // When the latest sample was due.

// Replace this with your sensor, read as it was for the training data.
void readSensor(float *sample) {
  for (int channel = 0; channel < CHANNELS; channel++) {
    sample[channel] = analogRead(A0 + channel);
  }
}

void setup() {
  Serial.begin(115200);
#ifdef LED_BUILTIN
  pinMode(LED_BUILTIN, OUTPUT);
#endif
  if (!detector.begin(@MODEL@_PLAN)) {
    Serial.print("the model was refused: error ");
    Serial.println(static_cast<int>(detector.error()));
  }
  last_us = micros();
}

void loop() {
  uint32_t periods = (micros() - last_us) / PERIOD_US;
  if (periods == 0) {
    return;
  }
  last_us += periods * PERIOD_US;
  // A push that completes a window takes long. If it outlasts two periods, a sample is lost, and
  // each verdict says "gap". Then print less, or let the sensor's FIFO gather the samples.
  if (periods > 1) {
    detector.gap();
  }

  float sample[CHANNELS];
  readSensor(sample);
  if (detector.push(sample)) {
    Serial.print(detector.score(), 3);
    Serial.print(detector.alarm() ? " ALARM " : " - ");
    Serial.print(detector.levelName());
    Serial.print(' ');
    Serial.print(detector.status());
    Serial.print(' ');
    Serial.println(detector.cause());
  }
#ifdef LED_BUILTIN
  digitalWrite(LED_BUILTIN, detector.alarm() ? HIGH : LOW);
#endif
}
