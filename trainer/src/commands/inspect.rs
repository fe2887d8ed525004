//! `misfit inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use misfit_core::internals::features::EventRule;
use serde_json::{Value, json};

use super::print_lines;
use super::wording::describe;
use crate::calibrate::{AlarmRate, Threshold};
use crate::data::Unit;
use crate::export::Target;
use crate::model::{self, ModelFile, contexts};

/// Show what is inside a model
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit inspect pump.misfit --json")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    if args.json {
        return Ok(writeln!(io::stdout(), "{:#}", facts(&file))?);
    }
    let (model, mut lines) = (file.model(), describe(&file));
    lines.push(("id", format!("{:08x}, in format version {}", model.id(), model.format_version())));
    Ok(print_lines(&lines)?)
}

/// What `--json` prints.
pub fn facts(file: &ModelFile) -> Value {
    let (model, contents, notes) = (file.model(), file.contents(), file.notes());
    let (id, version) = (format!("{:08x}", model.id()), model.format_version());
    let features =
        (0..model.feature_count() as u16).map(|index| model.feature_name(index).to_string());
    let Threshold { false_alarms, ref calibration, correlation_time, .. } = notes.threshold;
    let timing = file.timing();
    let a_month = |rate: f64| timing.steps_a_month().map(|steps| rate * steps);
    let (a_month, below) = match notes.threshold.alarm_rate(contents.alarm, timing) {
        // A file that does not say how independent its windows were gets the plain estimate.
        _ if correlation_time == 0 => {
            (a_month(timing.onsets(contents.alarm, false_alarms, calibration)), None)
        }
        AlarmRate::About(rate) => (a_month(rate), None),
        AlarmRate::Below(rate) => (None, a_month(rate)),
        AlarmRate::Unknown => (None, None),
    };
    let limits = model::absolute_limits(&model).into_iter().map(|(index, [warning, danger])| {
        let feature = model.feature_name(index).to_string();
        json!({ "feature": feature, "warning": warning, "danger": danger })
    });
    json!({
        "format_version": version,
        "id": id,
        "kind": notes.kind,
        "channels": Vec::from_iter(model.channel_names()),
        "channel_count": model.channel_count(),
        "image": notes.image,
        "rate_hz": model.rate_hz(),
        "full_scale": model.full_scale(),
        "window": model.window(),
        "hop": model.hop(),
        "context": Vec::from_iter(contexts(&model).into_iter().map(|it| {
            json!({ "channel": it.name, "trained": it.trained, "known": it.known })
        })),
        "events": contents.recipe.event().map(|event| {
            let rule = event.rule();
            json!({ "found_by_device": rule.trigger != EventRule::ALWAYS, "overdue_at": u64::from(rule.longest) })
        }),
        "features": Vec::from_iter(features),
        "layers": file.layer_widths(),
        "code_len": model.code_len(),
        "false_alarms": false_alarms,
        "alarm": { "needed": contents.alarm.needed, "span": contents.alarm.span },
        "counts_bursts": contents.burst_windows > 0,
        "false_alarms_per_month": a_month,
        "false_alarms_per_month_below": below,
        "false_alarms_per_day": a_month.map(|alarms| alarms / 30.0),
        "false_alarms_per_day_below": below.map(|alarms| alarms / 30.0),
        "limits": Vec::from_iter(limits),
        "warning": { "level": contents.trend.level.to_f32(), "span": 1u32 << contents.trend.span_log2.min(31) },
        "standstill_states": Vec::from_iter((0..u8::MAX).filter(|&it| contents.trend.is_standstill(it))),
        "unit": notes.unit.map(Unit::name),
        "scale": notes.scale.map(|scale| scale.factor),
        "flash_bytes": file.bytes().len(),
        "code_bytes": Target::suiting(file).and_then(|target| target.code_bytes(file)).ok(),
        "ram_bytes": model.ram_bytes(),
        "estimated_m4_instructions": file.estimated_instructions().round(),
        "estimated_seconds_per_window": file.estimated_seconds(),
        "learning_ram_bytes": model.learning_ram_bytes(),
        "learned_states": contents.scoring.learned.map_or(0, |it| it.count(model.feature_count())),
    })
}
