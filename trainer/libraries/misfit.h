/* misfit: anomaly detection for microcontrollers. Generated from capi/src; do not edit.
 *
 * The library allocates nothing and has no globals, so detectors are independent of each other.
 * One detector must not be used from two threads, or a thread and an interrupt, at once.
 *
 * A pointer that is null or misaligned for its type gives an error, as does a wrong length.
 * Otherwise it must point to as many values as its length says. The arguments of a call must not
 * overlap each other, the model or the detector's memory; nothing checks that.
 *
 * No call waits for anything, but the push that completes a window does all of that window's work
 * before it returns, so make it outside interrupts and let a FIFO gather samples meanwhile. With
 * the default model for 3 channels and a window of 256, the longest push outside a lesson takes
 * fewer than this many instructions, as counted under QEMU and with room to spare.
 * `misfit emulate --profile` counts them for your model.
 *
 *     cortex-m0   750,000    cortex-m4   300,000    cortex-m33   300,000    cortex-m55 500,000
 *     cortex-m3   500,000    cortex-m4f  300,000    cortex-m33f  300,000    rv32imc    600,000
 */

#ifndef MISFIT_H
#define MISFIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The stack that any call but `misfit_app_poll` needs, on top of its caller's. It is measured on
 * each prebuilt library. Nothing recurses, so it does not grow with the model.
 */
#define MISFIT_STACK_BYTES 768

/**
 * The same for an imported network that is more than dense layers. An exported model's
 * `NAME_STACK_BYTES` is the one that it needs.
 */
#define MISFIT_CONVOLUTION_STACK_BYTES 1280

/**
 * The length of the `uint64_t` array that `misfit_load` needs for a model, given the model's
 * `ram_bytes` from `misfit export` or `misfit_inspect`.
 */
#define MISFIT_MEMORY_WORDS(ram_bytes) \
    ((MISFIT_STATE_POINTERS * sizeof(void *) + (ram_bytes) + 7) / 8)

/**
 * The length of the `uint64_t` array that `misfit_app_start` needs, given the `ram_bytes` of the
 * largest model that it is to run, and the sensor's `queue_counts`. Half of it is for trying a new
 * model while the old one runs, and holds the window of a kept alarm at other times.
 */
#define MISFIT_APP_MEMORY_WORDS(ram_bytes, queue_counts) \
    ((MISFIT_APP_STATE_POINTERS * sizeof(void *) + 4 * ((queue_counts) + 1) + 2 * (ram_bytes) + 7) / 8)

// The library's own share of a detector's memory, in pointers. Use `MISFIT_MEMORY_WORDS`.
#define MISFIT_STATE_POINTERS 288

// The size of what `misfit_save_history` writes.
#define MISFIT_HISTORY_BYTES 20

// The size of what `misfit_pack` writes.
#define MISFIT_PACKED_BYTES 11

// The application's own share of its memory, in pointers. Use `MISFIT_APP_MEMORY_WORDS`.
#define MISFIT_APP_STATE_POINTERS 1536

// The stack that `misfit_app_poll` needs: yours, or the one that the config lends.
#define MISFIT_APP_STACK_BYTES 6144

// The same after `misfit_app_require_signatures`.
#define MISFIT_APP_SIGNATURE_STACK_BYTES 10240

// The score at the threshold, for every model: scores have 16 fraction bits.
#define MISFIT_THRESHOLD 65536

// A `rise` of one decibel.
#define MISFIT_DECIBEL 4

// What came of a call. Errors are negative, and later versions may add some.
enum misfit_result
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Done. From a push: the window is not complete yet.
    MISFIT_OK = 0,
    // From a push: a window is complete, and its verdict has been written.
    MISFIT_VERDICT = 1,
    // A pointer is null.
    MISFIT_ERROR_NULL = -1,
    // A pointer is not aligned for its type.
    MISFIT_ERROR_MISALIGNED = -2,
    // An array's length, or an index, does not suit the model.
    MISFIT_ERROR_LENGTH = -3,
    // The memory is smaller than `MISFIT_MEMORY_WORDS`.
    MISFIT_ERROR_MEMORY = -4,
    // The text did not fit its buffer, and was cut short.
    MISFIT_ERROR_TEXT_CUT = -5,
    // The bytes do not begin like a model.
    MISFIT_ERROR_NOT_A_MODEL = -6,
    // The model has a format version that this library does not know.
    MISFIT_ERROR_VERSION = -7,
    // The model is longer than the bytes given.
    MISFIT_ERROR_TRUNCATED = -8,
    // The model's checksum does not match, or its parts do not fit together.
    MISFIT_ERROR_DAMAGED = -9,
    // The model needs a front end that this library was built without.
    MISFIT_ERROR_UNSUPPORTED = -10,
    // This library does not compute the answer that the trainer stored in the model.
    MISFIT_ERROR_SELF_TEST = -11,
    // The count size is not a positive number that suits the model's channels.
    MISFIT_ERROR_COUNT_SIZE = -12,
    // Nothing has been relearned, or the lesson is not over.
    MISFIT_ERROR_NO_BASELINE = -13,
    // The stored baseline was learned with another model, or fails its checksum.
    MISFIT_ERROR_FOREIGN_BASELINE = -14,
    // The threshold does not lie from 0.01 to 100.
    MISFIT_ERROR_THRESHOLD = -15,
    // The stored history is damaged, or is that of another model.
    MISFIT_ERROR_FOREIGN_HISTORY = -16,
    // The model was trained without a unit, or the channel has no sound window to measure.
    MISFIT_ERROR_NO_VELOCITY = -17,
    // The model has an old format. Rewrite it with `misfit upgrade`, or export it again.
    MISFIT_ERROR_OLD_VERSION = -18,
    // The `sensor` of a `misfit_app_config` is not as its comments ask.
    MISFIT_ERROR_SENSOR = -30,
    // Nor is its `flash`, or there is none and the call needs some.
    MISFIT_ERROR_FLASH = -31,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum misfit_result misfit_result;
#else
typedef int32_t misfit_result;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Whether a window's samples could be trusted. Later versions may add faults.
enum misfit_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The window was scored as usual.
    MISFIT_STATUS_OK = 0,
    // The window was taken as an example of the new normal.
    MISFIT_STATUS_LEARNING = 1,
    // A reading was NaN or infinite, or counts came before `misfit_set_count_size`.
    MISFIT_STATUS_INVALID = 2,
    // A channel has not changed for far longer than ever in training.
    MISFIT_STATUS_FROZEN = 3,
    // Samples were lost just before this one.
    MISFIT_STATUS_GAP = 4,
    // A reading was at least eight times as far out as any in training.
    MISFIT_STATUS_OUT_OF_RANGE = 5,
    // A context channel is far outside its training, so the window was not judged. This is no fault.
    MISFIT_STATUS_UNKNOWN_CONTEXT = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum misfit_status misfit_status;
#else
typedef uint8_t misfit_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How bad the machine is. The levels are in order, so they can be compared.
enum misfit_level
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It fits the training.
    MISFIT_LEVEL_NORMAL = 0,
    // It has differed for some time, but nothing has grown much. Note it.
    MISFIT_LEVEL_CHANGED = 1,
    // A band has stayed 6 dB up, or the RMS or velocity 3 dB; or knocks keep coming. Plan a visit.
    MISFIT_LEVEL_WARNING = 2,
    // The RMS or velocity has doubled, or a band has risen by 18 dB. Act now.
    MISFIT_LEVEL_DANGER = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum misfit_level misfit_level;
#else
typedef uint8_t misfit_level;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What came of a lesson. Later versions may add outcomes.
enum misfit_outcome
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It still wants windows.
    MISFIT_OUTCOME_RUNNING = 0,
    // What it saw is now normal.
    MISFIT_OUTCOME_LEARNED = 1,
    // It found no lasting state that was not normal already, and changed nothing.
    MISFIT_OUTCOME_NOTHING_NEW = 2,
    // It had fewer than 16 windows, and changed nothing.
    MISFIT_OUTCOME_TOO_SHORT = 3,
    // A state turned up that there was no room for, and stays anomalous. Any before it were learned.
    MISFIT_OUTCOME_NO_ROOM = 4,
    // It looks like a fault, and changed nothing. `misfit_force_lesson` overrides that.
    MISFIT_OUTCOME_REFUSED = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum misfit_outcome misfit_outcome;
#else
typedef uint8_t misfit_outcome;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What the application is doing. `misfit monitor` gives the reason for a fault.
enum misfit_condition
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // There is no model or a blank one, or no window is full yet.
    MISFIT_CONDITION_IDLE = 0,
    // It watches, and the alarm is off. The verdict has the level.
    MISFIT_CONDITION_WATCHING = 1,
    // The alarm is on.
    MISFIT_CONDITION_ALARM = 2,
    // It is in a lesson.
    MISFIT_CONDITION_LEARNING = 3,
    // It is in a lesson in which new states have stopped turning up.
    MISFIT_CONDITION_SETTLED = 4,
    // It has just refused a button's lesson, which looked like a fault.
    MISFIT_CONDITION_REFUSED = 5,
    // A transfer from the PC keeps it from watching.
    MISFIT_CONDITION_PAUSED = 6,
    // It cannot watch: no samples come, or at the wrong rate, or the model was refused.
    MISFIT_CONDITION_FAULT = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum misfit_condition misfit_condition;
#else
typedef uint8_t misfit_condition;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A running application. It lies in the memory given to `misfit_app_start`.
typedef struct misfit_app misfit_app;

// A running model. It lies in the memory given to `misfit_load`, and needs no freeing.
typedef struct misfit_detector misfit_detector;

// What a model needs and expects. `misfit export` writes the same figures as macros.
typedef struct {
    // The file's CRC-32, which tells models apart.
    uint32_t id;
    // The working memory. `MISFIT_MEMORY_WORDS` turns it into an array's length.
    uint32_t ram_bytes;
    // The size of what `misfit_store` writes.
    uint32_t baseline_bytes;
    // The readings in one sample.
    uint32_t channel_count;
    // The samples in a window.
    uint32_t window;
    // The samples from one verdict to the next.
    uint32_t hop;
    // The features of a window.
    uint32_t feature_count;
    // The values in a window's code.
    uint32_t code_len;
    // The real number that one count of a code stands for.
    float code_step;
    // The sample rate of the training data, or 0 if it had none.
    float rate_hz;
    // The sensor's range when the training data was recorded, or 0 if it is not known.
    float full_scale;
    // The working memory with which `misfit_learn` works too.
    uint32_t learning_ram_bytes;
    // The size of what `misfit_store` writes after `misfit_learn`, or for a blank model.
    uint32_t learning_baseline_bytes;
    // Zero. Later versions may use it.
    uint32_t reserved[3];
} misfit_info;

// What the detector says about one window. `misfit_read_health` has the trend and the state.
typedef struct {
    // How badly this window fits, where `MISFIT_THRESHOLD` stands for 1.0.
    uint32_t score;
    // Whether the score is over the threshold. A sensor fault always is.
    bool anomalous;
    // Whether something has just happened: a sudden change, a sensor fault, or danger.
    bool alarm;
    // Whether this window ended a lesson, which is the moment for `misfit_store`.
    bool learned;
    // Whether the samples could be trusted.
    misfit_status status;
    // The entries of `cause` in use: none unless `anomalous` or `alarm` is set.
    uint16_t cause_count;
    // The features behind the latest anomalous window, the largest first. A channel with a fault
    // is `feature_count` plus its index. `misfit_cause_text` names them.
    uint16_t cause[3];
    // How bad the machine is.
    misfit_level level;
    // How far anything has been above its normal of late, where `MISFIT_DECIBEL` stands for 1 dB.
    uint8_t rise;
    // Zero. Later versions may use it.
    uint16_t reserved[7];
} misfit_verdict;

// The part of a verdict that is about the machine rather than one window.
typedef struct {
    // The score of late, where `MISFIT_THRESHOLD` stands for 1.0. A knock hardly moves it.
    uint32_t trend;
    // Whether the level is `MISFIT_LEVEL_WARNING` or higher.
    bool warning;
    // Whether the machine is standing still. The level and the trend hold meanwhile.
    bool standstill;
    // The state that the window is most like, or -1.
    int16_t state;
    // As in the verdict.
    misfit_level level;
    // As in the verdict.
    uint8_t rise;
    // Zero. Later versions may use it.
    uint16_t reserved[3];
} misfit_health;

// How the running lesson is going, or how the latest ended.
typedef struct {
    // The windows so far.
    uint32_t windows;
    // Those that fitted no state, such as a knock's.
    uint32_t left_out;
    // What its least familiar state scored before it, where `MISFIT_THRESHOLD` stands for 1.0.
    uint32_t difference;
    // The entries of `cause` in use.
    uint16_t cause_count;
    // The features that made it score so, the largest first.
    uint16_t cause[3];
    // How far the first of those has risen or fallen, if it is measured in decibels; or else 0.
    int8_t decibels;
    // Whether it was far from all that was known. That may be a fault: have the machine checked.
    bool differs_grossly;
    // Whether new states have stopped turning up.
    bool settled;
    // Whether it is over, and what came of it.
    misfit_outcome outcome;
    // The learned states, with those of earlier lessons.
    uint8_t states;
    // The most that there can be.
    uint8_t room;
    // Zero. Later versions may use it.
    uint16_t reserved[5];
} misfit_lesson;

// The sensor whose samples you hand over. If none comes for a second, it counts as failed.
typedef struct {
    // From 1 to 8.
    size_t channel_count;
    // A name of at most 20 bytes for each, or null.
    const char *const *channel_names;
    // That of the readings, such as "g", in at most 8 bytes; or null.
    const char *unit;
    // Its nominal rate. The application measures the true one, which must be within 15 %.
    float rate_hz;
    // The reading that one count stands for.
    float count_size;
    // The largest reading, or 0 if it is not known.
    float full_scale;
    // The counts that can wait for a poll: at least 48, and twice what comes during the longest.
    size_t queue_counts;
} misfit_app_sensor;

// Flash for lessons, models and alarms, in that order. Leave it zero if there is none.
//
// It is `2 * lesson_pages + 2 * model_pages + alarm_pages` equal pages that can be read in place
// and hold nothing else. Keep the numbers as they are once a board is in service.
typedef struct {
    // The first page.
    const uint8_t *start;
    // What one erase clears: a multiple of 16.
    size_t page_bytes;
    // Enough for the model's `learning_baseline_bytes` and 32 more.
    size_t lesson_pages;
    // Enough for the largest model and 24 bytes more.
    size_t model_pages;
    // At least 2, or 0 to keep no alarms.
    size_t alarm_pages;
    // Sets a page to 0xff, and tells whether that worked.
    bool (*erase)(void *context, const uint8_t *page);
    // Programs erased flash within one page, and tells whether that worked. `length` and the place
    // in the page are multiples of 16, but `from` may be unaligned.
    bool (*write)(void *context, const uint8_t *to, const uint8_t *from, size_t length);
} misfit_app_flash;

// All that the application needs of a board. Start from zeros. The callbacks are called only by
// `misfit_app_poll`, and must not call it.
typedef struct {
    // Given to each callback.
    void *context;
    // Copies the bytes that have come from the PC, at 115,200 baud, and gives their number. It must
    // not wait. Let an interrupt gather at least 324.
    size_t (*read)(void *context, uint8_t *to, size_t room);
    // Sends bytes to the PC. It may wait for the line, but not for a PC that has gone.
    void (*write)(void *context, const uint8_t *from, size_t length);
    // A clock in microseconds, which wraps at 2^32.
    uint32_t (*micros)(void *context);
    // The sensor.
    misfit_app_sensor sensor;
    // Without it, `push` is refused and a lesson lasts until the next reset.
    misfit_app_flash flash;
    // The model to run while flash holds none, or null.
    const uint8_t *model;
    // Its length.
    size_t model_bytes;
    // A stack for polls to run on, in place of a small one of yours; or null. Interrupts may use it
    // too. Under an RTOS, or a stack limit in hardware, make your own stack larger instead.
    uint64_t *stack;
    // Its length: `MISFIT_APP_STACK_BYTES`, and what the callbacks and interrupts take.
    size_t stack_bytes;
} misfit_app_config;

// What a user can ask for at the board: one of `MISFIT_BUTTON_*`.
typedef uint8_t misfit_button;

// What came of a poll.
typedef struct {
    // The latest one.
    misfit_verdict verdict;
    // For the lights.
    misfit_condition condition;
    // For the alarm output: the alarm is on, or the board cannot watch.
    bool needs_attention;
    // More work is waiting, so poll again before you sleep.
    bool is_busy;
    // Zero. Later versions may use it.
    uint8_t reserved[5];
} misfit_app_status;

// Silence the alarm until things get worse.
#define MISFIT_BUTTON_ACKNOWLEDGE 0

// Relearn after remounting. A model that began blank adds to what it knows instead.
#define MISFIT_BUTTON_LEARN 1

// Add the present state to what is normal.
#define MISFIT_BUTTON_ADD 2

// End a lesson that adds states, and keep what it found.
#define MISFIT_BUTTON_FINISH 3

// Give the latest lesson again, and accept it even if it looks like a fault.
#define MISFIT_BUTTON_FORCE 4

// Go back to the model as trained.
#define MISFIT_BUTTON_FORGET 5

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Checks a model and describes it, for firmware that gets its model at run time.
//
// `model_bytes` may be more than the model's length, such as that of a whole flash slot.
misfit_result misfit_inspect(const uint8_t *model, size_t model_bytes, misfit_info *info);

// Checks a model that arrives at run time, runs its known-answer test, and builds a detector in
// `memory`. It links the code for any model: for an exported one, use its `NAME_LOAD` instead.
//
// `model_bytes` may be more than the model's length. The model is read in place, and fastest from
// a multiple of four. `memory_bytes` is the `sizeof` an array of `MISFIT_MEMORY_WORDS`. Neither
// the model nor the memory may be moved or changed while the detector is in use.
//
// After an error `*detector` is null, which every other function refuses.
misfit_result misfit_load(const uint8_t *model,
                          size_t model_bytes,
                          uint64_t *memory,
                          size_t memory_bytes,
                          misfit_detector **detector);

// What an exported model's `NAME_LOAD` calls. Do not call it yourself.
//
// `misfit export` has checked the model, so this does not. It fails with `MISFIT_ERROR_VERSION`
// if the model and the library come from different versions of `misfit`.
misfit_result misfit_load_plan(const uint8_t *model,
                               const uint32_t *plan,
                               void (*link)(void*),
                               uint64_t *memory,
                               size_t memory_bytes,
                               misfit_detector **detector);

// Adds one reading of each channel, in the units of the training data.
//
// Returns `MISFIT_VERDICT` if that completes a window, and only then writes `*verdict`. This call
// does the whole window's work, so it takes far longer than the others.
misfit_result misfit_push(misfit_detector *detector,
                          const float *readings,
                          size_t channel_count,
                          misfit_verdict *verdict);

// States the reading that one count stands for, such as 0.001 for a sensor that counts
// thousandths of the training data's unit. Call it once, before pushing any counts.
misfit_result misfit_set_count_size(misfit_detector *detector, float size);

// Like `misfit_set_count_size`, with a size for each channel, as an accelerometer with a
// gyroscope needs.
misfit_result misfit_set_count_sizes(misfit_detector *detector,
                                     const float *sizes,
                                     size_t channel_count);

// Like `misfit_push`, for the sensor's own integers. It uses no float arithmetic.
misfit_result misfit_push_counts(misfit_detector *detector,
                                 const int32_t *counts,
                                 size_t channel_count,
                                 misfit_verdict *verdict);

// Like `misfit_push_counts` for several samples in a row, as a sensor's FIFO gives them, and
// faster. `*length` is the number of counts, a multiple of the channels.
//
// It stops at a verdict, with `*counts` and `*length` moved past what it has taken, so call it for
// as long as it returns `MISFIT_VERDICT`.
misfit_result misfit_push_block(misfit_detector *detector,
                                const int32_t **counts,
                                size_t *length,
                                misfit_verdict *verdict);

// Like `misfit_push_block` for 16-bit counts, as most sensors and DMA buffers hold them.
misfit_result misfit_push_block_i16(misfit_detector *detector,
                                    const int16_t **counts,
                                    size_t *length,
                                    misfit_verdict *verdict);

// For a model of events: says that one starts with the next sample, as when the motor is switched
// on. Firmware need not, if the model finds its events by itself; `misfit inspect` says whether it does.
misfit_result misfit_start_event(misfit_detector *detector);

// Says that the event has ended with the latest sample. Returns `MISFIT_VERDICT` and writes
// `*verdict`, unless a push has given this event's verdict already.
misfit_result misfit_end_event(misfit_detector *detector, misfit_verdict *verdict);

// Reports that samples were lost. The unfinished window is dropped, and the next push gives a
// verdict with `MISFIT_STATUS_GAP`, unless windows are one sample long.
misfit_result misfit_gap(misfit_detector *detector);

// Starts a new window after a deliberate pause, as of a sensor that sleeps between bursts.
misfit_result misfit_restart(misfit_detector *detector);

// Starts a new window and clears the alarm. What was relearned stays.
misfit_result misfit_reset(misfit_detector *detector);

// Makes the model's score `threshold` the new 1.0, as `misfit tune --threshold` does: with 2.0
// every score halves. It must lie from 0.01 to 100. Each call replaces the last, and nothing stores it.
misfit_result misfit_set_threshold(misfit_detector *detector,
                                   float threshold);

// Writes a verdict's cause as `misfit score` prints it, such as `z RMS + x level`, or an empty
// string. The text is UTF-8, and is terminated even if it is cut short.
misfit_result misfit_cause_text(const misfit_detector *detector,
                                const misfit_verdict *verdict,
                                char *text,
                                size_t text_bytes);

// Writes the name of the channel with this place in a sample, or an empty string if the training
// data had no names. The text is UTF-8, and is terminated even if it is cut short.
misfit_result misfit_channel_name(const misfit_detector *detector,
                                  size_t channel,
                                  char *text,
                                  size_t text_bytes);

// The word that `misfit score` prints for a `misfit_status`, such as `ok`. It is never null.
const char *misfit_status_name(uint8_t status);

// The word that `misfit score` prints for a `misfit_level`, such as `warning`. It is never null.
const char *misfit_level_name(uint8_t level);

// Writes the trend, level and state that go with the latest verdict.
misfit_result misfit_read_health(const misfit_detector *detector, misfit_health *health);

// Silences the alarm until the level rises or something new happens. Nothing is learned.
misfit_result misfit_acknowledge(misfit_detector *detector);

// Writes the alarm, the level and the trend into exactly `MISFIT_HISTORY_BYTES`, to keep while RAM is off.
misfit_result misfit_save_history(const misfit_detector *detector,
                                  uint8_t *history,
                                  size_t history_bytes);

// Carries on from what `misfit_save_history` wrote. Damaged bytes, or those of another model, are
// refused and change nothing.
misfit_result misfit_resume(misfit_detector *detector,
                            const uint8_t *history,
                            size_t history_bytes);

// Packs the latest `verdict` and its health into exactly `MISFIT_PACKED_BYTES`, for a radio.
misfit_result misfit_pack(const misfit_detector *detector,
                          const misfit_verdict *verdict,
                          uint8_t *packed,
                          size_t packed_bytes);

// Reads what `misfit_pack` wrote. Score and trend come back rounded up, by less than 0.8 %.
misfit_result misfit_unpack(const uint8_t *packed,
                            size_t packed_bytes,
                            misfit_verdict *verdict,
                            misfit_health *health);

// Lends the detector `feature_count` words, for as long as it is in use, in which it keeps each
// window's features as measured. Without them, `misfit_features` has them as the network took them,
// rounded to about a thousandth of a deviation.
misfit_result misfit_keep_features(misfit_detector *detector, int32_t *room, size_t feature_count);

// Writes the latest window's features as `misfit features` prints them: kurtosis as a ratio,
// velocity in mm/s, and all else in the sensor's units. See `misfit_keep_features`.
misfit_result misfit_features(misfit_detector *detector, float *features, size_t feature_count);

// Writes the name of the feature with this index, such as `x velocity`.
misfit_result misfit_feature_name(const misfit_detector *detector,
                                  uint16_t feature,
                                  char *text,
                                  size_t text_bytes);

// Writes a channel's RMS velocity in the latest window, in mm/s, from 10 to 1,000 Hz or as much of
// that as the model's rate and window allow.
misfit_result misfit_velocity(const misfit_detector *detector, size_t channel, float *mm_per_s);

// Like `misfit_cause_text` for the latest `verdict`, with which way and how far each feature has
// moved: `z 13–16 Hz up 9 dB`. It also explains a level.
misfit_result misfit_change_text(misfit_detector *detector,
                                 const misfit_verdict *verdict,
                                 char *text,
                                 size_t text_bytes);

// Takes the next `windows` windows (an even number; 40 is good) as the new normal, as after
// remounting the sensor. Faulty windows do not count. The last one's verdict has `learned` set.
misfit_result misfit_relearn(misfit_detector *detector, uint16_t windows);

// Copies what lessons have taught, with a checksum. The size is the model's `baseline_bytes`, or its
// `learning_baseline_bytes` if states may have been added.
misfit_result misfit_store(const misfit_detector *detector,
                           uint8_t *baseline,
                           size_t baseline_bytes);

// Puts what `misfit_store` wrote back into use. Erased flash, damaged bytes or the baseline of
// another model is refused and changes nothing.
misfit_result misfit_restore(misfit_detector *detector,
                             const uint8_t *baseline,
                             size_t baseline_bytes);

// Goes back to the model as trained, and ends any lesson.
misfit_result misfit_forget(misfit_detector *detector);

// Copies the code of the latest window, in steps of `code_step`. Sending it in place of the
// window is compression. It is zero before the first window.
misfit_result misfit_encode(const misfit_detector *detector, int16_t *code, size_t code_len);

// Writes the features that a code stands for, channel by channel. Samples and levels are in the
// sensor's units, and logarithmic features in decibels.
misfit_result misfit_decode(misfit_detector *detector,
                            const int16_t *code,
                            size_t code_len,
                            float *features,
                            size_t feature_count);

// Adds the states in the next `windows` windows to what is normal, and keeps all that is known. With
// 0 it goes on until `misfit_finish_learning`. A blank model learns everything in this way.
//
// The memory given to `misfit_load` must be `MISFIT_MEMORY_WORDS(learning_ram_bytes)`.
misfit_result misfit_learn(misfit_detector *detector,
                           uint16_t windows);

// Ends a lesson that `misfit_learn` began, and puts what it found into use.
misfit_result misfit_finish_learning(misfit_detector *detector);

// Has the running lesson accepted even if the machine shakes twice as hard as it should, or the
// threshold would rise more than threefold. Call it only for someone who has checked the machine.
misfit_result misfit_force_lesson(misfit_detector *detector);

// Gives up the running lesson. All that was known and seen before it stays.
misfit_result misfit_cancel_lesson(misfit_detector *detector);

// Describes the running lesson or the latest, of either kind. If there has been none since loading,
// restoring or forgetting, it gives `MISFIT_ERROR_NO_BASELINE`.
misfit_result misfit_read_lesson(misfit_detector *detector, misfit_lesson *lesson);

// Tells whether the model is blank and nothing has been learned or restored. Outside a lesson every
// window is then anomalous.
misfit_result misfit_is_blank(const misfit_detector *detector, bool *is_blank);

// Builds the whole application in `memory`: all that `misfit capture`, `monitor`, `push`, `learn`
// and `alarms` talk to. Then hand it samples, and call `misfit_app_poll`.
//
// `memory_bytes` is the `sizeof` an array of `MISFIT_APP_MEMORY_WORDS`. The config is copied, but
// what it points to must stay. After an error `*app` is null, which every other function refuses.
misfit_result misfit_app_start(const misfit_app_config *config,
                               uint64_t *memory,
                               size_t memory_bytes,
                               misfit_app **app);

// Has it take only models and orders that were signed with the secret half of `key`, which is 32
// bytes. `chip_id` is the chip's unique number, with which an order for another board is no good.
//
// Call it before the first poll. It needs flash, and `MISFIT_APP_SIGNATURE_STACK_BYTES`. A program
// that does not call it links no code for signatures.
misfit_result misfit_app_require_signatures(misfit_app *app,
                                            const uint8_t *key,
                                            size_t key_bytes,
                                            uint64_t chip_id);

// Queues whole samples of the sensor's counts, channels interleaved. `length` is the number of counts.
//
// It only copies, so one interrupt or thread may call it, and `misfit_app_gap`, during a poll. If
// the queue is full, the application is told of a gap.
misfit_result misfit_app_add_samples(misfit_app *app,
                                     const int32_t *counts,
                                     size_t length);

// Like `misfit_app_add_samples` for 16-bit counts.
misfit_result misfit_app_add_samples_i16(misfit_app *app, const int16_t *counts, size_t length);

// Reports that samples were lost, as when the sensor's FIFO has overrun.
misfit_result misfit_app_gap(misfit_app *app);

// Has the next poll do what a button asks for.
misfit_result misfit_app_press(misfit_app *app, misfit_button button);

// Does one pass of the work: up to 48 counts from the queue, and one request from the PC. Call it
// from the main loop, at least every 20 ms. It always writes `*status`, and returns
// `MISFIT_VERDICT` if a window was judged.
//
// A pass takes as long as the longest push, and its writes to the line and to flash. One that starts a
// model takes about ten windows' work.
misfit_result misfit_app_poll(misfit_app *app,
                              misfit_app_status *status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MISFIT_H */
