/* Pushes a recording in blocks of 32-bit counts and then of 16-bit ones, and prints each verdict as
 * the first columns of `misfit score`. The test writes counts.h. */
#include <stdio.h>
#include <stdlib.h>

#include "auto_model.h"
#include "counts.h"
#include "misfit.h"

#define CHANNELS AUTO_MODEL_CHANNEL_COUNT
/* No divisor of the hop, and longer, so that blocks hold one or two verdicts in changing places. */
#define BLOCK_COUNTS (45 * CHANNELS)

static uint64_t memory[MISFIT_MEMORY_WORDS(AUTO_MODEL_RAM_BYTES)];
static const int32_t wide[] = {COUNTS};
static const int16_t narrow[] = {COUNTS};
static const size_t total = sizeof wide / sizeof wide[0];

static void print_verdict(ptrdiff_t counts_taken, const misfit_verdict *verdict) {
    unsigned long whole = verdict->score / MISFIT_THRESHOLD;
    unsigned long decimals =
        (unsigned long)(verdict->score % MISFIT_THRESHOLD * 100000ull / MISFIT_THRESHOLD);
    printf("%ld,%lu.%05lu,%d,%d,%s\n", (long)(counts_taken / CHANNELS - 1), whole, decimals,
           verdict->anomalous, verdict->alarm, misfit_status_name(verdict->status));
}

static size_t block_length(size_t start) {
    return total - start < BLOCK_COUNTS ? total - start : BLOCK_COUNTS;
}

int main(void) {
    misfit_detector *detector;
    misfit_verdict verdict;
    if (AUTO_MODEL_LOAD(memory, sizeof memory, &detector) != MISFIT_OK ||
        misfit_set_count_size(detector, COUNT_SIZE) != MISFIT_OK) {
        return EXIT_FAILURE;
    }
    for (size_t start = 0; start < total; start += BLOCK_COUNTS) {
        const int32_t *counts = &wide[start];
        size_t length = block_length(start);
        while (misfit_push_block(detector, &counts, &length, &verdict) == MISFIT_VERDICT) {
            print_verdict(counts - wide, &verdict);
        }
    }
    misfit_reset(detector);
    for (size_t start = 0; start < total; start += BLOCK_COUNTS) {
        const int16_t *counts = &narrow[start];
        size_t length = block_length(start);
        while (misfit_push_block_i16(detector, &counts, &length, &verdict) == MISFIT_VERDICT) {
            print_verdict(counts - narrow, &verdict);
        }
    }

    const int16_t *counts = narrow;
    size_t torn = CHANNELS + 1;
    misfit_result result = misfit_push_block_i16(detector, &counts, &torn, &verdict);
    return result == MISFIT_ERROR_LENGTH && counts == narrow ? EXIT_SUCCESS : EXIT_FAILURE;
}
