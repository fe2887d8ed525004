/* Uses an exported folder with no C library. It prints the verdicts on a recording as `misfit score`
 * does, once from floats and once from counts, and calls the other functions. Then it prints the
 * most stack that a call took and the ticks of the longest push. The test writes counts.h. */
#include "auto_model.h"
#include "bare.h"
#include "counts.h"
#include "misfit.h"

#define CHANNELS AUTO_MODEL_CHANNEL_COUNT
#define PAINT 0xc5c5c5c5u

extern volatile uint32_t stack_limit[];

static uint64_t memory[MISFIT_MEMORY_WORDS(AUTO_MODEL_RAM_BYTES)];
static const int16_t counts[] = {COUNTS};
static const uint32_t rows = sizeof counts / sizeof counts[0] / CHANNELS;

static misfit_detector *detector;
static misfit_verdict verdict;
static uint32_t most_stack, most_ticks, errors;

#ifdef __riscv
#define READ_STACK_POINTER "mv %0, sp"
#else
#define READ_STACK_POINTER "mov %0, sp"
#endif

/* Paints the free stack, makes the call, and sees how far the paint is gone. */
#define MEASURED(result, call)                                                                     \
    do {                                                                                           \
        volatile uint32_t *top = 0, *word;                                                         \
        __asm__ volatile(READ_STACK_POINTER : "=r"(top));                                          \
        for (word = stack_limit; word < top; word++) {                                             \
            *word = PAINT;                                                                         \
        }                                                                                          \
        uint32_t before = ticks();                                                                 \
        result = call;                                                                             \
        call_ticks = (ticks() - before) & TICK_MASK;                                               \
        for (word = stack_limit; word < top && *word == PAINT; word++) {                           \
        }                                                                                          \
        uint32_t used = (uint32_t)(top - word) * sizeof *word;                                     \
        most_stack = used > most_stack ? used : most_stack;                                        \
        errors += result < 0;                                                                      \
    } while (0)

static uint32_t call_ticks;

static misfit_result push_floats(uint32_t row) {
    static float sample[CHANNELS];
    for (uint32_t channel = 0; channel < CHANNELS; channel++) {
        sample[channel] = (float)counts[row * CHANNELS + channel] * COUNT_SIZE;
    }
    misfit_result result;
    MEASURED(result, misfit_push(detector, sample, CHANNELS, &verdict));
    return result;
}

static misfit_result push_counts(uint32_t row) {
    const int16_t *sample = &counts[row * CHANNELS];
    size_t length = CHANNELS;
    misfit_result result;
    MEASURED(result, misfit_push_block_i16(detector, &sample, &length, &verdict));
    return result;
}

static void print_verdict(uint32_t row) {
    static char cause[96];
    misfit_result result;
    MEASURED(result, misfit_cause_text(detector, &verdict, cause, sizeof cause));
    print_number(row, 1);
    print(",");
    print_number(verdict.score / MISFIT_THRESHOLD, 1);
    print(".");
    /* 100000 / 65536, in numbers that fit 32 bits. */
    print_number(verdict.score % MISFIT_THRESHOLD * 3125 / 2048, 5);
    print(verdict.anomalous ? ",1" : ",0");
    print(verdict.alarm ? ",1," : ",0,");
    print(cause);
    print(",");
    print(misfit_status_name(verdict.status));
    print("\n");
}

static void replay(misfit_result (*push)(uint32_t row), bool prints) {
    misfit_reset(detector);
    for (uint32_t row = 0; row < rows; row++) {
        bool is_complete = push(row) == MISFIT_VERDICT;
        most_ticks = call_ticks > most_ticks ? call_ticks : most_ticks;
        if (is_complete && prints) {
            print_verdict(row);
        }
    }
}

int main(void) {
    static misfit_info info;
    static int16_t code[AUTO_MODEL_CODE_LEN];
    static float features[AUTO_MODEL_FEATURE_COUNT];
    static uint8_t baseline[AUTO_MODEL_BASELINE_BYTES];
    misfit_result result;
    MEASURED(result, misfit_inspect(auto_model, sizeof auto_model, &info));
    MEASURED(result, misfit_load(auto_model, sizeof auto_model, memory, sizeof memory, &detector));
    MEASURED(result, misfit_set_count_size(detector, COUNT_SIZE));
    replay(push_floats, true);
    replay(push_counts, true);

    MEASURED(result, misfit_encode(detector, code, AUTO_MODEL_CODE_LEN));
    MEASURED(result,
             misfit_decode(detector, code, AUTO_MODEL_CODE_LEN, features, AUTO_MODEL_FEATURE_COUNT));
    MEASURED(result, misfit_relearn(detector, 4));
    replay(push_counts, false);
    MEASURED(result, misfit_store(detector, baseline, sizeof baseline));
    MEASURED(result, misfit_restore(detector, baseline, sizeof baseline));

    print_number(most_stack, 1);
    print(" ");
    print_number(most_ticks, 1);
    return errors > 0;
}
