/* Uses an exported folder with no C library. It prints the verdicts on a recording as `misfit score`
 * does, once from floats and once from counts, and calls the other functions. Then it prints the
 * most stack that a call took and the ticks of the longest push outside a lesson.
 * The test writes counts.h. */
#include "auto_model.h"
#include "bare.h"
#include "counts.h"
#include "misfit.h"

#define CHANNELS AUTO_MODEL_CHANNEL_COUNT
#define PAINT 0xc5c5c5c5u
/* Enough to show that a call took too much. */
#define PAINTED_WORDS (MISFIT_STACK_BYTES * 3 / sizeof(uint32_t))

static uint64_t memory[MISFIT_MEMORY_WORDS(AUTO_MODEL_LEARNING_RAM_BYTES)];
static const int16_t counts[] = {COUNTS};
static const uint32_t rows = sizeof counts / sizeof counts[0] / CHANNELS;

static misfit_detector *detector;
static misfit_verdict verdict;
static uint32_t most_stack, most_ticks, failed_line;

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
        for (word = top - PAINTED_WORDS; word < top; word++) {                                     \
            *word = PAINT;                                                                         \
        }                                                                                          \
        uint32_t before = ticks();                                                                 \
        result = call;                                                                             \
        call_ticks = (ticks() - before) & TICK_MASK;                                               \
        for (word = top - PAINTED_WORDS; word < top && *word == PAINT; word++) {                   \
        }                                                                                          \
        uint32_t used = (uint32_t)(top - word) * sizeof *word;                                     \
        most_stack = used > most_stack ? used : most_stack;                                        \
        failed_line = result < 0 ? __LINE__ : failed_line;                                         \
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

static void feed(misfit_result (*push)(uint32_t row), bool prints) {
    for (uint32_t row = 0; row < rows; row++) {
        bool is_complete = push(row) == MISFIT_VERDICT;
        most_ticks = call_ticks > most_ticks ? call_ticks : most_ticks;
        if (is_complete && prints) {
            print_verdict(row);
        }
    }
}

static void call_monitoring(void) {
    static misfit_health health;
    static uint8_t history[MISFIT_HISTORY_BYTES], packed[MISFIT_PACKED_BYTES];
    static float features[AUTO_MODEL_FEATURE_COUNT];
    static char text[160];
    misfit_result result;
    MEASURED(result, misfit_read_health(detector, &health));
    MEASURED(result, misfit_change_text(detector, &verdict, text, sizeof text));
    MEASURED(result, misfit_features(detector, features, AUTO_MODEL_FEATURE_COUNT));
    MEASURED(result, misfit_feature_name(detector, 0, text, sizeof text));
    MEASURED(result, misfit_save_history(detector, history, sizeof history));
    MEASURED(result, misfit_resume(detector, history, sizeof history));
    MEASURED(result, misfit_pack(detector, &verdict, packed, sizeof packed));
    MEASURED(result, misfit_unpack(packed, sizeof packed, &verdict, &health));
}

static void call_learning(void) {
    static uint8_t baseline[AUTO_MODEL_BASELINE_BYTES];
    static misfit_lesson lesson;
    misfit_result result;
    MEASURED(result, misfit_relearn(detector, 16));
    MEASURED(result, misfit_force_lesson(detector));
    for (int pass = 0; pass < 2; pass++) {
        feed(push_counts, false);
    }
    MEASURED(result, misfit_store(detector, baseline, sizeof baseline));
    MEASURED(result, misfit_restore(detector, baseline, sizeof baseline));

    MEASURED(result, misfit_forget(detector));
    MEASURED(result, misfit_learn(detector, 0));
    MEASURED(result, misfit_force_lesson(detector));
    for (int pass = 0; pass < 3; pass++) {
        feed(push_counts, false);
    }
    MEASURED(result, misfit_finish_learning(detector));
    MEASURED(result, misfit_read_lesson(detector, &lesson));
}

int main(void) {
    static misfit_info info;
    static int16_t code[AUTO_MODEL_CODE_LEN];
    static float features[AUTO_MODEL_FEATURE_COUNT];
    misfit_result result;
    MEASURED(result, misfit_inspect(auto_model, sizeof auto_model, &info));
    MEASURED(result, misfit_load(auto_model, sizeof auto_model, memory, sizeof memory, &detector));
    MEASURED(result, AUTO_MODEL_LOAD(memory, sizeof memory, &detector));
    MEASURED(result, misfit_set_count_size(detector, COUNT_SIZE));
    feed(push_floats, true);
    misfit_reset(detector);
    feed(push_counts, true);
    const uint32_t longest_push = most_ticks;

    MEASURED(result, misfit_encode(detector, code, AUTO_MODEL_CODE_LEN));
    MEASURED(result,
             misfit_decode(detector, code, AUTO_MODEL_CODE_LEN, features, AUTO_MODEL_FEATURE_COUNT));
    call_monitoring();
    call_learning();

    if (failed_line > 0) {
        print("an error on line ");
        print_number(failed_line, 1);
        return 1;
    }
    print_number(most_stack, 1);
    print(" ");
    print_number(longest_push, 1);
    return 0;
}
