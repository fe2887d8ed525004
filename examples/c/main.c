/* Watches a wrist's motion and prints each verdict. The file samples.csv stands in for a sensor. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "misfit.h"
#include "wrist_model.h"

static uint64_t memory[MISFIT_MEMORY_WORDS(WRIST_MODEL_RAM_BYTES)];

/* Reads one line: a time, then a value for each channel. A value that is missing becomes NaN. */
static bool read_sample(FILE *sensor, float sample[WRIST_MODEL_CHANNEL_COUNT]) {
    char line[128];
    const char *comma = fgets(line, sizeof line, sensor);
    if (!comma) {
        return false;
    }
    for (int channel = 0; channel < WRIST_MODEL_CHANNEL_COUNT; channel++) {
        char *end = NULL;
        comma = comma ? strchr(comma + 1, ',') : NULL;
        float value = comma ? strtof(comma + 1, &end) : NAN;
        sample[channel] = comma && end != comma + 1 ? value : NAN;
    }
    return true;
}

/* Prints the columns of `misfit score`, from `row` on. */
static void print_verdict(const misfit_detector *detector, long row, const misfit_verdict *verdict) {
    char cause[96];
    misfit_cause_text(detector, verdict, cause, sizeof cause);
    unsigned long whole = verdict->score / MISFIT_THRESHOLD;
    unsigned long decimals =
        (unsigned long)(verdict->score % MISFIT_THRESHOLD * 100000ull / MISFIT_THRESHOLD);
    printf("%ld,%lu.%05lu,%d,%d,%s,%s\n", row, whole, decimals, verdict->anomalous, verdict->alarm,
           cause, misfit_status_name(verdict->status));
}

int main(void) {
    misfit_detector *detector;
    misfit_result result = WRIST_MODEL_LOAD(memory, sizeof memory, &detector);
    if (result != MISFIT_OK) {
        fprintf(stderr, "the model was refused: error %d\n", (int)result);
        return EXIT_FAILURE;
    }
    FILE *sensor = fopen("samples.csv", "r");
    if (!sensor) {
        perror("samples.csv");
        return EXIT_FAILURE;
    }

    float sample[WRIST_MODEL_CHANNEL_COUNT];
    read_sample(sensor, sample); /* the header */
    for (long row = 0; read_sample(sensor, sample); row++) {
        misfit_verdict verdict;
        if (misfit_push(detector, sample, WRIST_MODEL_CHANNEL_COUNT, &verdict) == MISFIT_VERDICT) {
            print_verdict(detector, row, &verdict);
        }
    }
    fclose(sensor);
    return EXIT_SUCCESS;
}
