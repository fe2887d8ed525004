// A LoRaWAN payload decoder from `misfit export`. Export it again after training.
// It reads the 11 bytes of Verdict::pack or misfit_pack. The Things Stack runs only ECMAScript 5.1.

/* exported decodeUplink */

/** @type {string[]} */
var CHANNELS = [/* channels */];
/**
 * What follows a channel's name in that of each of its features.
 * @type {string[]}
 */
var FEATURES = [/* features */];
/**
 * The features that are named otherwise, by their index.
 * @type {Object<number, string>}
 */
var EXCEPTIONS = {/* exceptions */};

var STATUSES = ["ok", "invalid", "frozen", "gap", "out-of-range", "learning", "unknown-context"];
var LEVELS = ["normal", "changed", "warning", "danger"];

/**
 * The channels are numbered after the features, and stand for a fault of their sensor.
 * @param {number} index
 * @returns {string}
 */
function featureName(index) {
  var channel = Math.floor(index / FEATURES.length);
  if (channel < CHANNELS.length) {
    return EXCEPTIONS[index] || CHANNELS[channel] + FEATURES[index % FEATURES.length];
  }
  return CHANNELS[index - CHANNELS.length * FEATURES.length] || "feature " + index;
}

/**
 * A float of 12 bits, with seven after its leading one.
 * @param {number} code
 * @returns {number}
 */
function score(code) {
  var bits = code < 128 ? code : (128 + (code % 128)) * Math.pow(2, (code >> 7) - 1);
  return Math.min(bits, 0xffffffff) / 65536;
}

/**
 * @param {{bytes: number[]}} input
 * @returns {{data?: object, errors?: string[]}}
 */
function decodeUplink(input) {
  var bytes = input.bytes;
  if (bytes.length !== 11 || bytes[0] >> 4 >= STATUSES.length) {
    return { errors: ["this is no misfit verdict of 11 bytes"] };
  }
  var scores = bytes[2] | (bytes[3] << 8) | (bytes[4] << 16);
  var tail = bytes[7] | (bytes[8] << 8) | (bytes[9] << 16) | (bytes[10] << 24);
  // Firmware without levels sends two features of 16 bits in the tail, and never these top bits.
  var hasLevel = tail >>> 30 === 2;
  var none = hasLevel ? 0x7ff : 0xffff;
  var first = [bytes[5] | (bytes[6] << 8)].filter(function (index) {
    return index !== 0xffff;
  });
  var others = [tail & none, (tail >>> (hasLevel ? 11 : 16)) & none].filter(function (index) {
    return index !== none;
  });
  var warning = (bytes[0] & 4) !== 0;
  return {
    data: {
      level: LEVELS[(warning ? 2 : 0) + (hasLevel ? (tail >>> 29) & 1 : 0)],
      rise: hasLevel ? ((tail >>> 22) & 0x7f) / 2 : 0,
      alarm: (bytes[0] & 2) !== 0,
      warning: warning,
      anomaly: (bytes[0] & 1) !== 0,
      cause: first.concat(others).map(featureName),
      score: score(scores & 0xfff),
      trend: score(scores >> 12),
      status: STATUSES[bytes[0] >> 4],
      state: bytes[1] === 255 ? null : bytes[1],
      standstill: (bytes[0] & 8) !== 0
    }
  };
}
