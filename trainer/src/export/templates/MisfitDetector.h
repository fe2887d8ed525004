/* Written by `misfit export`; do not edit. */
#ifndef MISFIT_DETECTOR_H
#define MISFIT_DETECTOR_H

#include "misfit.h"

// A model and its memory. RamBytes is the model's NAME_RAM_BYTES or, for learn(), its
// NAME_LEARNING_RAM_BYTES.
template <size_t RamBytes> class MisfitDetector {
public:
  MisfitDetector() = default;
  // The library keeps pointers into the memory, so it must stay where it is.
  MisfitDetector(const MisfitDetector &) = delete;
  MisfitDetector &operator=(const MisfitDetector &) = delete;

  // Starts, as in begin(PUMP_MODEL_PLAN). If it gives false, error() says why.
  bool begin(const uint8_t *model, const uint32_t *plan, void (*link)(void *)) {
    verdict_ = misfit_verdict();
    result_ = misfit_load_plan(model, plan, link, memory_, sizeof memory_, &detector_);
    return result_ == MISFIT_OK;
  }

  // The same for a model that arrives at run time. It links the code for any model.
  template <size_t Bytes> bool begin(const uint8_t (&model)[Bytes]) {
    verdict_ = misfit_verdict();
    result_ = misfit_load(model, Bytes, memory_, sizeof memory_, &detector_);
    return result_ == MISFIT_OK;
  }

  // Adds one reading of each channel, and gives true if there is a new verdict.
  template <size_t Channels> bool push(const float (&sample)[Channels]) {
    result_ = misfit_push(detector_, sample, Channels, &verdict_);
    return result_ == MISFIT_VERDICT;
  }

  // For a model of events that does not find them by itself: the next sample starts one.
  void startEvent() { misfit_start_event(detector_); }
  // The event has ended. Gives true if there is a new verdict.
  bool endEvent() {
    result_ = misfit_end_event(detector_, &verdict_);
    return result_ == MISFIT_VERDICT;
  }

  // Reports that samples were lost.
  void gap() { misfit_gap(detector_); }
  // Reports that the sensor slept on purpose. The alarm and the level carry on.
  void restart() { misfit_restart(detector_); }

  // What a lesson teaches lasts until the power goes, unless misfit_store keeps it.
  // Takes the next windows as the new normal, in place of the old one.
  void relearn(uint16_t windows = 40) { misfit_relearn(detector_, windows); }
  // Adds the next windows to what is normal, or teaches a blank model. Gives false if it cannot start.
  bool learn(uint16_t windows = 200) { return misfit_learn(detector_, windows) == MISFIT_OK; }
  // Whether the latest window was part of a lesson, and so was not judged.
  bool learning() const { return verdict_.status == MISFIT_STATUS_LEARNING; }

  // Whether something has just happened, or the machine is in danger. It is also on
  // after an error, since nothing is being watched then.
  bool alarm() const { return verdict_.alarm || result_ < 0; }
  // Silences the alarm until the level rises or something new happens.
  void acknowledge() {
    misfit_acknowledge(detector_);
    verdict_.alarm = false;
  }
  // How badly the latest window fits. The threshold is 1.0.
  float score() const { return static_cast<float>(verdict_.score) / MISFIT_THRESHOLD; }
  // How bad the machine is: MISFIT_LEVEL_NORMAL, _CHANGED, _WARNING or _DANGER.
  misfit_level level() const { return static_cast<misfit_level>(verdict_.level); }
  // The same as a word, such as "warning".
  const char *levelName() const { return misfit_level_name(verdict_.level); }
  // Whether the level is a warning or danger.
  bool warning() const { return level() >= MISFIT_LEVEL_WARNING; }
  // How far anything has been above its normal of late, in decibels.
  float rise() const { return static_cast<float>(verdict_.rise) / MISFIT_DECIBEL; }
  // The score of late, which a knock hardly moves.
  float trend() const { return static_cast<float>(health().trend) / MISFIT_THRESHOLD; }
  // "ok", or what is wrong with the sensor.
  const char *status() const { return misfit_status_name(verdict_.status); }
  // The features behind the latest anomaly, such as "z RMS + x level".
  const char *cause() {
    misfit_cause_text(detector_, &verdict_, cause_, sizeof cause_);
    return cause_;
  }
  // The error of the latest begin() or push(), or MISFIT_OK.
  misfit_result error() const { return result_ < 0 ? result_ : MISFIT_OK; }

  // For the rest of misfit.h.
  const misfit_verdict &verdict() const { return verdict_; }
  misfit_health health() const {
    misfit_health health = misfit_health();
    misfit_read_health(detector_, &health);
    return health;
  }
  misfit_detector *handle() { return detector_; }

private:
  uint64_t memory_[MISFIT_MEMORY_WORDS(RamBytes)];
  misfit_detector *detector_ = nullptr;
  misfit_verdict verdict_ = misfit_verdict();
  misfit_result result_ = MISFIT_ERROR_NULL;
  char cause_[96] = ""; // Three names of usual length; longer text is cut short.
};

#endif
