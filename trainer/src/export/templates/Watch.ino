// Watches a sensor, and lights the LED during an alarm. The serial port is for the `misfit` command:
//
//   misfit capture --port PORT --seconds 300 -o normal.csv
//   misfit monitor --port PORT

#include <@model@.h>
#include <MisfitApp.h>

const int CHANNELS = @MODEL@_CHANNEL_COUNT;
const float RATE_HZ = @MODEL@_RATE_HZ;
// The smallest step between two readings, such as 0.001 for an accelerometer that resolves 1 mg.
const float COUNT_SIZE = 1;

// Replace this with your sensor.
void readSensor(float *sample) {
  for (int channel = 0; channel < CHANNELS; channel++) {
    sample[channel] = analogRead(A0 + channel);
  }
}

MisfitApp<@MODEL@_LEARNING_RAM_BYTES> app;
uint32_t period_us;
uint32_t last_us;  // When the latest sample was due.

void setup() {
  Serial.begin(115200);
#ifdef LED_BUILTIN
  pinMode(LED_BUILTIN, OUTPUT);
#endif
#ifdef @MODEL@_CHANNEL_NAMES
  static const char *const names[] = @MODEL@_CHANNEL_NAMES;
  app.config.sensor.channel_names = names;
#endif
  app.config.sensor.channel_count = CHANNELS;
  app.config.sensor.rate_hz = RATE_HZ;
  app.config.sensor.count_size = COUNT_SIZE;
  app.config.sensor.full_scale = @MODEL@_FULL_SCALE;
  app.config.model = @model@;
  app.config.model_bytes = sizeof @model@;
  while (!app.begin(Serial)) {
    Serial.println("misfit needs a rate, and 1 to 8 channels with names of at most 20 bytes");
    delay(1000);
  }
  period_us = 1e6 / app.config.sensor.rate_hz + 0.5;
  app.poll();  // The first one checks the model, which takes long.
  last_us = micros();
}

void loop() {
  uint32_t periods = (micros() - last_us) / period_us;
  last_us += periods * period_us;
  // A poll that completes a window takes long. If it outlasts two periods, a sample is lost, and each
  // verdict says "gap". Then take the samples from the sensor's FIFO, or in a timer's interrupt.
  if (periods > 1) {
    app.gap();
  }
  if (periods > 0) {
    float sample[CHANNELS];
    readSensor(sample);
    app.add(sample);
  }
  app.poll();
#ifdef LED_BUILTIN
  digitalWrite(LED_BUILTIN, app.alarm() ? HIGH : LOW);
#endif
}
