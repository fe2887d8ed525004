/* The least program that watches a sensor. It is linked to see what misfit adds, and never run. */
#include "auto_model.h"
#include "misfit.h"

static uint64_t memory[MISFIT_MEMORY_WORDS(AUTO_MODEL_RAM_BYTES)];
static int16_t fifo[32 * AUTO_MODEL_CHANNEL_COUNT];

bool start(void);

bool start(void) {
    misfit_detector *detector;
    misfit_verdict verdict;
    const int16_t *counts = fifo;
    size_t length = sizeof fifo / sizeof fifo[0];
    AUTO_MODEL_LOAD(memory, sizeof memory, &detector);
    misfit_set_count_size(detector, 0.001f);
    return misfit_push_block_i16(detector, &counts, &length, &verdict) == MISFIT_VERDICT &&
           verdict.alarm;
}
