//! What a board holds, and whether it outlasts a new model or new firmware.

use anyhow::{Context, Result, ensure};
use misfit_core::Detector;
use misfit_core::link::{LessonState, Lock, Preface, Refusal, Request, true_rate};

use crate::device::{Board, Image, KeptAlarm, Refused, UNKNOWN_KEY};
use crate::model::ModelFile;
use crate::{tasks, words};

/// What a board holds, as far as it gives that out.
#[derive(Default)]
pub struct Belongings {
    pub model: Held<ModelFile>,
    pub lesson: Held<Lesson>,
    pub alarms: Vec<KeptAlarm>,
    pub lock: Option<Lock>,
}

/// One thing that a board may hold.
#[derive(Default)]
pub enum Held<T> {
    #[default]
    Nothing,
    /// It has one, but its key or its firmware keeps it from being read.
    Unreadable,
    Read(T),
}

/// All that a board has learned.
pub struct Lesson {
    pub baseline: Vec<u8>,
    /// The sensor's rate as it was measured meanwhile.
    pub rate_hz: Option<f32>,
}

impl Belongings {
    pub fn read(board: &mut Board) -> Result<Self> {
        Ok(Self {
            model: read_model(board)?,
            lesson: Lesson::read(board)?,
            alarms: if_supported(board.kept_alarms())?.unwrap_or_default(),
            lock: board.status()?.lock,
        })
    }
}

pub fn read_model(board: &mut Board) -> Result<Held<ModelFile>> {
    let bytes = match board.status()?.model {
        Ok(_) => if_supported(board.read(Request::ReadModel))?,
        Err(Refusal::NoModel) => return Ok(Held::Nothing),
        Err(_) => None,
    };
    let file =
        bytes.map(ModelFile::new).transpose().context("the board's model changed; try again")?;
    Ok(file.map_or(Held::Unreadable, Held::Read))
}

impl Lesson {
    pub fn read(board: &mut Board) -> Result<Held<Self>> {
        let learned = board.status()?.model.ok().filter(|model| model.lesson != LessonState::None);
        let Some(model) = learned else { return Ok(Held::Nothing) };
        ensure!(
            matches!(model.lesson, LessonState::Saved | LessonState::Unsaved),
            "the board is still learning; wait until it has finished"
        );
        let baseline = if_supported(board.read(Request::ReadBaseline))?;
        let rate_hz = model.lesson_rate_hz;
        Ok(baseline.map_or(Held::Unreadable, |baseline| Held::Read(Self { baseline, rate_hz })))
    }

    /// Whether a board that runs `file` takes this lesson up.
    pub fn fits(&self, file: &ModelFile) -> bool {
        let model = file.model();
        let mut memory = vec![0; model.learning_ram_bytes()];
        Detector::new(&model, &mut memory).and_then(|mut it| it.restore(&self.baseline)).is_ok()
    }

    /// The model that was taught, with this lesson in it and the sensor's true rate.
    pub fn built_into(&self, file: &ModelFile) -> Result<ModelFile> {
        let taught = tasks::with_baseline(file, &self.baseline)
            .context("what the board has learned is not for this model")?;
        let mut contents = taught.contents();
        let (Some(measured_hz), Some(stated_hz)) = (self.rate_hz, contents.sampling.rate_hz) else {
            return Ok(taught);
        };
        contents.sampling.rate_hz = Some(true_rate(measured_hz, stated_hz));
        taught.changed(contents, &taught.notes())
    }

    /// Whether `next` is what `learn --save` makes of the board's `model`.
    pub fn is_in(&self, next: &ModelFile, model: &Held<ModelFile>) -> bool {
        matches!(model, Held::Read(model) if self.built_into(model).is_ok_and(|it| it == *next))
    }
}

/// What comes of a board's belongings, in words. Each loss comes with its remedy.
#[derive(Default)]
pub struct Carried {
    pub kept: Vec<String>,
    pub lost: Vec<String>,
}

/// Puts the model and the key into the image, with all that can be kept of what the board `held`.
pub fn fill(
    image: &mut Image,
    file: &ModelFile,
    new_key: Option<[u8; 32]>,
    held: &Belongings,
    is_model_given: bool,
) -> Result<Carried> {
    let Carried { mut kept, mut lost } = Carried::default();
    match held.model {
        Held::Read(_) if !is_model_given => kept.push("its model".into()),
        Held::Unreadable if !is_model_given => {
            lost.push("its model, which it does not give out: name the file".into());
        }
        _ => {}
    }

    // A count of orders that starts anywhere makes those from before the flash worthless.
    let (mut preface, mut baseline) = (Preface { rate_hz: None, orders: rand::random() }, &[][..]);
    match &held.lesson {
        Held::Nothing => {}
        Held::Read(lesson) if lesson.fits(file) => {
            (preface.rate_hz, baseline) = (lesson.rate_hz, &lesson.baseline);
            kept.push("what it has learned".into());
        }
        Held::Read(lesson) if lesson.is_in(file, &held.model) => {}
        // It goes with the model, and comes with it.
        Held::Read(_) if !lost.is_empty() => {}
        Held::Read(_) => lost.push(
            "what it has learned, which is for another model: `misfit learn --save` saves it"
                .into(),
        ),
        Held::Unreadable => lost.push("what it has learned, which it does not give out".into()),
    }

    let alarms = words::count(held.alarms.len(), "alarm");
    match image.set_alarms(&held.alarms) {
        Ok(()) => kept.extend((!held.alarms.is_empty()).then_some(alarms)),
        Err(_) => {
            image.set_alarms(&[])?;
            lost.push(format!("{alarms}, which do not fit: `misfit alarms --save` saves them"));
        }
    }

    let old_key = held.lock.map(|lock| lock.key);
    let key = new_key.or(old_key.filter(|&key| key != UNKNOWN_KEY));
    match key {
        Some(key) => image.set_key(key)?,
        None if old_key.is_some() => lost.push("its key: name the .pub file with --key".into()),
        None => {}
    }
    // Models that the board has refused as too old stay refused.
    let signed_at_ms = held.lock.filter(|lock| Some(lock.key) == key).map(|lock| lock.signed_at_ms);
    kept.extend(signed_at_ms.map(|_| "its key".into()));
    let time = signed_at_ms.filter(|&ms| ms > 0).map(u64::to_le_bytes);
    image.set_model(&[file.bytes(), time.as_ref().map_or(&[], |time| time)].concat())?;
    if key.is_some() || !baseline.is_empty() {
        image.set_baseline(preface, baseline)?;
    }
    Ok(Carried { kept, lost })
}

fn if_supported<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if error.downcast_ref() == Some(&Refused(Refusal::Unsupported)) => Ok(None),
        answer => answer.map(Some),
    }
}
