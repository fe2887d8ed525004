//! What a board reports, in words.

use anyhow::{Error, Result, anyhow};
use misfit_core::Model;
use misfit_core::link::{Counters, Offer, Refusal, SensorFault};

use crate::device::{REFLASH, Refused};
use crate::words;

/// Puts an error into words if it is a refusal, and leaves any other as it is.
pub fn in_words(error: Error, model: Option<&Model>, offer: Option<&Offer>) -> Error {
    match error.downcast() {
        Ok(Refused(refusal)) => anyhow!(explain(refusal, model, offer)),
        Err(other) => other,
    }
}

/// Fails, with the figures of both, unless a sensor with this `offer` can feed `model`.
pub fn require_wiring(model: &Model, offer: &Offer) -> Result<()> {
    offer.wire(model).map(drop).map_err(|why| anyhow!(explain(why, Some(model), Some(offer))))
}

/// The cause of a refusal and the next step, with the figures of whichever sides are known.
pub fn explain(refusal: Refusal, model: Option<&Model>, offer: Option<&Offer>) -> String {
    let needs = |figure: &dyn Fn(&Model) -> Option<String>| {
        model.and_then(figure).map(|figure| format!(" ({figure})")).unwrap_or_default()
    };
    let has = |figures: &dyn Fn(&Offer) -> String| {
        offer.map(|offer| format!("; it has {}", figures(offer))).unwrap_or_default()
    };
    let record = "record with `misfit capture` and train on that";
    match refusal {
        Refusal::NoModel => "the board has no model; give it one with `misfit push`".into(),
        Refusal::OutOfStep => "the board keeps resetting; check its power and try again".into(),
        Refusal::Flash => "the board's flash did not take the data; it may be worn out".into(),
        Refusal::NoFlash => "the firmware gives misfit no flash, so a model must be built in with \
             `misfit export`, and a lesson lasts only until a reset unless `misfit learn --save` \
             saves it"
            .into(),
        Refusal::TooLarge { capacity } => format!(
            "the model is larger than the board's slot of {capacity} bytes; \
             train with `--flash {}K`",
            capacity / 1024
        ),
        Refusal::TooLittleRam { available } => format!(
            "the model needs more working memory{} than the board's {available} bytes; \
             train with `--ram {}K`",
            needs(&|model| Some(format!("{} bytes", model.ram_bytes()))),
            available / 1024
        ),
        Refusal::Damaged => "the model in the board's flash is damaged; push it again".into(),
        Refusal::Incompatible => {
            format!("the board's firmware lacks a part that the model needs; {REFLASH}")
        }
        Refusal::OldFormat => {
            "the model is of format version 1; rewrite it with `misfit upgrade`, \
             or send it with `misfit push`, which does that"
                .into()
        }
        Refusal::SelfTestFailed => "the board failed the model's known-answer test, so it would \
             score differently from this computer; train and flash with one version of misfit"
            .into(),
        Refusal::Unsigned => {
            "the board takes only signed models; sign it with `misfit sign`".into()
        }
        Refusal::BadSignature => "the signature is not of this file by the board's key; \
             sign it again with `misfit sign`"
            .into(),
        Refusal::Superseded => "the board's model was signed later than this one; to go back to \
             it, sign it again with `misfit sign`"
            .into(),
        Refusal::Channels => format!(
            "the sensor cannot supply the model's channels{}{}; {record}",
            needs(&|model| Some(channels(model.channel_names(), model.channel_count()))),
            has(&|offer| channels(offer.channels.iter().map(|name| &**name), offer.channels.len())),
        ),
        Refusal::Rate => format!(
            "the sensor cannot sample at the model's rate{}{}; {record}",
            needs(&|model| Some(model.rate_hz().map_or("none".into(), |hz| format!("{hz} Hz")))),
            has(&rates),
        ),
        Refusal::Range => format!(
            "the sensor lacks the range that the model was recorded with{}{}; {record}",
            needs(&|model| model.full_scale().map(|range| range.to_string())),
            has(&ranges),
        ),
        Refusal::TooSlow { needed_us, available_us } => format!(
            "the board cannot keep up with the model: a window took {} ms, and it has {} ms for \
             one; train with a longer --hop or a shorter --window, or capture at a lower --rate",
            words::number(f64::from(needed_us) / 1000.0),
            words::number(f64::from(available_us) / 1000.0),
        ),
        _ => format!("the firmware cannot do that; {REFLASH}"),
    }
}

fn channels<'a>(names: impl Iterator<Item = &'a str>, count: usize) -> String {
    let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    match names.len() {
        1..=8 => names.join(", "),
        _ => format!("{count} columns"),
    }
}

/// Such as `25, 50, 100 Hz`.
pub fn rates(offer: &Offer) -> String {
    list(offer.rates_hz.iter().copied(), "Hz")
}

/// Such as `2, 4, 8 g`.
pub fn ranges(offer: &Offer) -> String {
    list(offer.ranges.iter().filter_map(|range| range.full_scale), &offer.unit)
}

fn list(values: impl Iterator<Item = f32>, unit: &str) -> String {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    let values: Vec<_> = values.iter().map(f32::to_string).collect();
    format!("{} {unit}", values.join(", ")).trim_end().into()
}

/// Why a sensor cannot be trusted.
pub fn fault_text(fault: SensorFault) -> String {
    match fault {
        SensorFault::Absent => {
            "the sensor does not answer; the board may carry another one than its firmware knows"
                .into()
        }
        SensorFault::WrongIdentity { found } => {
            format!("the sensor is another chip (identity {found:#04x}) than the firmware knows")
        }
        SensorFault::WrongRate { measured_millihertz, expected_millihertz } => format!(
            "the sensor runs at {} Hz and the model needs {} Hz, so its verdicts cannot be \
             trusted; unplug the board and plug it in. If that stays, `misfit relearn` has it take \
             any rate within 15 % of the sensor's nominal one",
            words::number(f64::from(measured_millihertz) / 1000.0),
            words::number(f64::from(expected_millihertz) / 1000.0),
        ),
        SensorFault::Bus => "the sensor's bus is stuck; unplug the board and plug it in".into(),
        _ => "the sensor gives no samples; unplug the board and plug it in".into(),
    }
}

/// The counters that are not zero, if there are any.
pub fn counters_text(counters: &Counters) -> Option<String> {
    let named = [
        ("gaps", counters.gaps),
        ("lost samples", counters.lost_samples),
        ("sensor faults", counters.sensor_faults),
        ("bad frames", counters.bad_frames),
        ("unsent frames", counters.unsent_frames),
        ("refused models", counters.refused_models),
        ("flash faults", counters.flash_faults),
    ];
    let raised = named.iter().filter(|(_, count)| *count > 0);
    let raised: Vec<_> = raised.map(|(name, count)| format!("{name} {count}")).collect();
    (!raised.is_empty()).then(|| raised.join(", "))
}
