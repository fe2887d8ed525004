//! The application on a thread, between fakes of everything that a board has.
//!
//! It runs only during [`Rig::pass`], up to each sleep, so tests are exactly repeatable.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use embedded_io::{ErrorType, Read, ReadReady, Write};
use misfit_core::link::*;

use crate::sensor::{Lsm303agr, fake::FakeChip};
use crate::store::fake::{FakeSlot, Supply};
use crate::{AlarmLog, AlarmRing, Board, Button, Condition, Hardware};

pub const SLOT_PAGES: usize = 32;
pub const MEMORY_BYTES: usize = 2048;
const TICK_MS: u32 = 10;

/// What outlasts a power cut.
#[derive(Clone)]
pub struct Flash {
    pub models: [FakeSlot; 2],
    pub baselines: [FakeSlot; 2],
    pub alarms: Option<FakeSlot>,
    pub supply: Supply,
    pub key: Option<[u8; 32]>,
    /// The RAM that a model may have.
    pub memory_bytes: usize,
}

impl Flash {
    pub fn blank() -> Self {
        let supply = Supply::new(0);
        let (models, baselines) = (FakeSlot::pair(SLOT_PAGES, &supply), FakeSlot::pair(2, &supply));
        Self { models, baselines, alarms: None, supply, key: None, memory_bytes: MEMORY_BYTES }
    }
}

/// The board as it is seen and touched from outside.
#[derive(Default)]
pub struct Outside {
    pub now_ms: u64,
    pub shown: Vec<Condition>,
    pub pressed: Option<Button>,
    pub to_board: VecDeque<u8>,
    pub from_board: Vec<u8>,
    /// The time that passes before each frame is sent, as an erase makes it.
    pub stall_ms: u32,
    /// With this the board keeps real time, and so much passes between two looks at its fast clock.
    pub window_us: Option<u64>,
    now_us: u64,
    off: bool,
}

#[derive(Clone)]
struct World(Arc<Mutex<Outside>>, FakeChip);

impl World {
    fn outside(&self) -> MutexGuard<'_, Outside> {
        self.0.lock().unwrap()
    }

    fn advance(&self, ms: u32) {
        self.outside().now_ms += u64::from(ms);
        self.1.pass_ms(ms);
    }
}

pub struct Rig {
    world: World,
    wake: Sender<()>,
    asleep: Receiver<()>,
    thread: JoinHandle<Flash>,
    encoder: Encoder,
    decoder: Decoder,
    /// All that the board has sent unasked.
    pub heard: Vec<Message>,
}

impl Rig {
    pub fn boot(mut flash: Flash, chip: &FakeChip) -> Self {
        flash.supply.restore();
        chip.state().power_on();
        let world = World(Arc::default(), chip.clone());
        let ((wake, woken), (sleeps, asleep)) = (channel(), channel());
        let (port, sensor) = (world.clone(), Some(Lsm303agr::new(chip.clone(), chip.clone())));
        let thread = thread::spawn(move || {
            let Flash { models, baselines, alarms, key, memory_bytes, .. } = &mut flash;
            let (alarms, memory) =
                (alarms.as_mut().map(AlarmRing::open), &mut vec![0xa5; 2 * *memory_bytes]);
            let board = FakeBoard { world: port.clone(), sleeps, woken, key: *key, alarms };
            crate::run(Hardware { board, port, sensor, models, baselines, memory });
            flash
        });
        asleep.recv().unwrap();
        let (encoder, decoder) = (Encoder::new(0), Decoder::new());
        Self { world, wake, asleep, thread, encoder, decoder, heard: Vec::new() }
    }

    pub fn power_off(self) -> Flash {
        drop(self.wake);
        self.thread.join().unwrap()
    }

    pub fn outside(&self) -> MutexGuard<'_, Outside> {
        self.world.outside()
    }

    pub fn showing(&self) -> Condition {
        *self.outside().shown.last().unwrap()
    }

    /// Lets time pass while the processor is stuck.
    pub fn stall(&self, ms: u32) {
        self.world.advance(ms);
    }

    pub fn pass(&mut self, ms: u32) {
        for _ in 0..ms / TICK_MS {
            self.world.advance(TICK_MS);
            self.wake.send(()).unwrap();
            self.asleep.recv().unwrap();
        }
        let bytes = std::mem::take(&mut self.outside().from_board);
        let frames = bytes.into_iter().filter_map(|byte| self.decoder.push(byte));
        self.heard.extend(frames.map(|frame| frame.unwrap().body));
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply, Refusal> {
        let sequence = self.encoder.sequence();
        self.world.outside().to_board.extend(self.encoder.encode(request).unwrap());
        self.pass(TICK_MS);
        let mut replies = self.heard.extract_if(.., |m| matches!(m, Message::Reply { .. }));
        match replies.next() {
            Some(Message::Reply { to, result }) if to == sequence => result,
            other => panic!("{request:?} was answered with {other:?}"),
        }
    }

    pub fn order(&mut self, order: Order) -> Result<(), Refusal> {
        self.ask(&Request::Order { order, signature: None }).map(drop)
    }

    pub fn status(&mut self) -> BoardStatus {
        let Ok(Reply::Status(status)) = self.ask(&Request::Status) else { panic!("no status") };
        status
    }

    pub fn push(&mut self, file: &[u8], signature: Option<[u8; 64]>) -> Result<(), Refusal> {
        transfer(file, signature).iter().try_for_each(|request| self.ask(request).map(drop))
    }
}

/// The requests that send a file, whether or not it is a model.
pub fn transfer(file: &[u8], signature: Option<[u8; 64]>) -> Vec<Request> {
    let writes = (0..).step_by(CHUNK_BYTES).zip(file.chunks(CHUNK_BYTES));
    let writes =
        writes.map(|(offset, bytes)| Request::Write { offset, bytes: bytes.try_into().unwrap() });
    let commit = Request::Commit { id: id(file), signature: signature.map(bytemuck::cast) };
    [Request::Begin { len: file.len() as u32 }].into_iter().chain(writes).chain([commit]).collect()
}

pub fn id(file: &[u8]) -> u32 {
    u32::from_le_bytes(*split_model(file).0.last_chunk().unwrap())
}

struct FakeBoard<'a> {
    alarms: Option<AlarmRing<'a, FakeSlot>>,
    world: World,
    sleeps: Sender<()>,
    woken: Receiver<()>,
    key: Option<[u8; 32]>,
}

impl Board for FakeBoard<'_> {
    const NAME: &'static str = "rig";

    fn now_ms(&mut self) -> u64 {
        self.world.outside().now_ms
    }

    fn now_us(&mut self) -> Option<u64> {
        let mut outside = self.world.outside();
        outside.now_us += outside.window_us?;
        Some(outside.now_us)
    }

    fn sleep(&mut self) {
        _ = self.sleeps.send(());
        // The rig has been switched off or dropped, so the port ends and the application with it.
        if self.woken.recv().is_err() {
            self.world.outside().off = true;
        }
    }

    fn show(&mut self, condition: Condition) {
        self.world.outside().shown.push(condition);
    }

    fn pressed(&mut self) -> Option<Button> {
        self.world.outside().pressed.take()
    }

    fn key(&self) -> Option<[u8; 32]> {
        self.key
    }

    fn alarms(&mut self) -> Option<&mut dyn AlarmLog> {
        Some(self.alarms.as_mut()?)
    }
}

impl ErrorType for World {
    type Error = Infallible;
}

impl ReadReady for World {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        let outside = self.outside();
        Ok(outside.off || !outside.to_board.is_empty())
    }
}

impl Read for World {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        Ok(std::io::Read::read(&mut self.outside().to_board, buffer).unwrap())
    }
}

impl Write for World {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let stall_ms = self.outside().stall_ms;
        self.advance(stall_ms);
        self.outside().from_board.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
