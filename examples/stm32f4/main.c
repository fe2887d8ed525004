/* The whole misfit application on an STM32F412 with an ADXL345. docs/c.md explains it. */
#include "board.h"
#include "misfit.h"

/* Enough for a default model of three channels, and for its lessons. */
enum { MODEL_RAM_BYTES = 16 * 1024, QUEUE_COUNTS = 3 * 64 };

static uint64_t memory[MISFIT_APP_MEMORY_WORDS(MODEL_RAM_BYTES, QUEUE_COUNTS)];

static const char *const names[] = {"x", "y", "z"};

static const misfit_app_config config = {
    .read = serial_read,
    .write = serial_write,
    .micros = clock_micros,
    .sensor = {
        .channel_count = 3,
        .channel_names = names,
        .unit = "g",
        .rate_hz = ACCELEROMETER_RATE_HZ,
        .count_size = ACCELEROMETER_G_PER_COUNT,
        .full_scale = ACCELEROMETER_RANGE_G,
        .queue_counts = QUEUE_COUNTS,
    },
    .flash = {
        .start = FLASH_SPARE_START,
        .page_bytes = FLASH_SECTOR_BYTES,
        .lesson_pages = 1,
        .model_pages = 1,
        .alarm_pages = 2,
        .erase = flash_erase,
        .write = flash_write,
    },
};

int main(void) {
    board_start();
    misfit_app *app;
    /* After an error, each poll asks for attention. */
    misfit_app_start(&config, memory, sizeof memory, &app);

    for (;;) {
        if (accelerometer_overran()) {
            misfit_app_gap(app);
        }
        for (size_t waiting = accelerometer_waiting(); waiting > 0; waiting--) {
            int16_t sample[3];
            if (accelerometer_read(sample)) {
                misfit_app_add_samples_i16(app, sample, 3);
            } else {
                misfit_app_gap(app);
            }
        }
        if (button_was_pressed()) {
            misfit_app_press(app, MISFIT_BUTTON_ACKNOWLEDGE);
        }

        misfit_app_status status;
        do {
            misfit_app_poll(app, &status);
            led_set(status.needs_attention);
        } while (status.is_busy);
        sleep_until_interrupt();
    }
}
