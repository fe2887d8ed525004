//! The whole application on the host, with a model from the real trainer.

mod keeping;
mod learning;
mod levels;
mod pace;
mod released;
mod rig;
mod signing;
mod updating;
mod watching;

use std::f32::consts::TAU;
use std::sync::LazyLock;

use misfit_core::internals::{AlarmRule, Contents};
use misfit_core::link::{LessonState, Message, Order, Request, Topic};
use misfit_core::{Detector, Verdict};
use misfit_trainer::data::{self, Dataset, ReadOptions};
use misfit_trainer::model::ModelFile;
use misfit_trainer::progress::ignore;
use misfit_trainer::tasks::{self, TrainOptions};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::rig::{Flash, Rig};
use crate::Condition;
use crate::sensor::fake::FakeChip;

/// At 200 Hz a window of 64 samples, with a new one every 32, makes a verdict this often.
const WINDOW_MS: u32 = 160;

/// A machine that turns at `hz`, as a sensor at 200 Hz feels it with `gravity` on its z axis.
fn machine(hz: f32, gravity: f32) -> Box<dyn FnMut(u64) -> [f32; 3] + Send> {
    Box::new(move |index| {
        let mut noise = ChaCha8Rng::seed_from_u64(index);
        let phase = TAU * hz * (index % 200) as f32 / 200.0;
        [0.3 * phase.sin(), 0.1 * phase.cos(), gravity].map(|g| g + noise.random_range(-0.04..0.04))
    })
}

fn healthy() -> FakeChip {
    FakeChip::new(machine(23.0, 1.0))
}

/// Trained at settings that are not the sensor's defaults, on two channels in another order.
static MODEL: LazyLock<ModelFile> = LazyLock::new(|| {
    let as_captured = |sample: [f32; 3]| sample.map(|g| (g / 0.00782).round() * 0.00782);
    let rows = (0..20_000).map(machine(23.0, 1.0)).map(as_captured).zip(0..);
    let rows = rows.map(|([x, _, z], index)| format!("{},{z},{x}\n", f64::from(index) / 200.0));
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(&file, format!("# full scale: 4 g\ntime,Z,x\n{}", String::from_iter(rows)))
        .unwrap();
    let sources = data::sources(&[file.path().into()]).unwrap();
    let dataset = Dataset::read(&sources, &ReadOptions::default(), &mut ignore).unwrap();

    let mut options = TrainOptions::default();
    (options.signal.window, options.signal.hop) = (Some(64), Some(32));
    options.target.flash = Some(2000);
    let trained = tasks::train(&dataset, &options, &mut ignore).unwrap().file;
    let alarm = AlarmRule { needed: 3, span: 4 };
    ModelFile::build(Contents { alarm, ..trained.contents() }, &trained.notes()).unwrap()
});

/// The model with something changed.
fn variant(change: impl FnOnce(&mut Contents)) -> Vec<u8> {
    let mut contents = MODEL.contents();
    change(&mut contents);
    ModelFile::build(contents, &MODEL.notes()).unwrap().bytes().to_vec()
}

/// Another model, which the lessons of the first fit.
fn tuned() -> Vec<u8> {
    variant(|contents| contents.alarm.span += 1)
}

/// One that they do not fit.
fn retrained() -> Vec<u8> {
    variant(|contents| contents.sampling.window = 128)
}

fn flash_with_model() -> Flash {
    let mut flash = Flash::blank();
    crate::store::save(&mut flash.models, MODEL.bytes()).unwrap();
    flash
}

impl Rig {
    fn model_id(&mut self) -> u32 {
        self.status().model.unwrap().id
    }

    fn lesson_state(&mut self) -> LessonState {
        self.status().model.unwrap().lesson
    }

    /// Starts a lesson as the host does, and stays for about this many windows of it.
    fn begin_lesson(&mut self, order: Order, windows: u32) {
        self.attend(1);
        self.order(order).unwrap();
        self.attend(windows);
    }

    fn attend(&mut self, windows: u32) {
        for _ in 0..windows {
            self.ask(&Request::Listen(Topic::Lesson)).unwrap();
            self.pass(WINDOW_MS - 10);
        }
    }

    /// Gives a whole lesson, and tells what the board then has.
    fn teach(&mut self, order: Order, windows: u32) -> LessonState {
        self.begin_lesson(order, windows);
        _ = self.order(Order::Keep);
        self.heard.clear();
        self.lesson_state()
    }

    fn relearn(&mut self) -> LessonState {
        self.teach(Order::Relearn { windows: 24, force: false }, 28)
    }

    fn is_alarmed_by(&mut self, chip: &FakeChip, hz: f32) -> bool {
        chip.state().signal = machine(hz, 1.0);
        self.pass(20 * WINDOW_MS);
        self.showing() == Condition::Alarm
    }

    /// The verdicts of about this many windows.
    fn watch(&mut self, windows: u32) -> Vec<Verdict> {
        for _ in 0..windows {
            self.ask(&Request::Listen(Topic::Verdicts)).unwrap();
            self.pass(WINDOW_MS - 10);
        }
        self.verdicts()
    }

    fn verdicts(&mut self) -> Vec<Verdict> {
        let verdict = |message| match message {
            Message::Verdict { verdict, .. } => Some(verdict),
            _ => None,
        };
        self.heard.drain(..).filter_map(verdict).collect()
    }
}

fn score_on_host(samples: impl Iterator<Item = [f32; 2]>) -> Vec<Verdict> {
    let model = MODEL.model();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory).unwrap();
    samples.filter_map(|sample| detector.push(&sample)).collect()
}
