//! Calls everything in `misfit-core` that takes outside data, on values that the compiler knows
//! nothing about. The panic handler refers to a symbol that does not exist, so this links only if
//! no path leads to it. It never runs.

#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::fmt::Write;
use core::hint::black_box;

use misfit_core::link::{Decoder, Message, Offer, Request};
use misfit_core::plan::Plan;
use misfit_core::{Change, Detector, Error, Model, Verdict};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}

/// Any value of a type, so that no call is safe only because of the one before it.
fn any<T>() -> T {
    black_box::<fn() -> T>(|| {
        loop {
            core::hint::spin_loop();
        }
    })()
}

/// Keeps a result from being optimised away.
fn keep<T>(result: T) {
    black_box(result);
}

#[unsafe(no_mangle)]
extern "C" fn _start() {
    model(any());
    detector(any());
    text(any(), any());
    link(any(), any());

    #[cfg(feature = "control")]
    keep(any::<&Detector>().code()[any::<usize>()]);
}

fn model(model: &Model) {
    keep(Model::stated_len(any()));
    keep(Model::parse(any()));
    keep(any::<Plan>().load(|_| ()));
    keep(model.self_test(any()));
    keep((model.ram_bytes(), model.feature_count(), model.code_len(), model.format_version()));
    keep((model.is_blank(), model.learning_ram_bytes(), model.max_baseline_bytes()));
    model.channel_names().for_each(keep);
    keep(Detector::new(model, any()));
}

fn detector(detector: fn() -> &'static mut Detector<'static>) {
    keep(detector().push(any()));
    keep(detector().set_count_size(any()));
    keep(detector().set_count_sizes(any()));
    keep(detector().push_counts(any()));
    keep(detector().push_block(any()));
    keep(detector().push_block_i16(any()));
    keep(detector().set_range(any()));
    keep(detector().push_wired::<i16>(any(), any(), any()));
    keep(detector().push_wired::<i32>(any(), any(), any()));
    detector().start_event();
    keep(detector().end_event());
    detector().gap();
    detector().restart();
    detector().reset();

    detector().relearn(any());
    keep(detector().learn(any()));
    detector().finish_learning();
    keep(detector().lesson().map(|it| (it, it.is_settled(), it.differs_grossly())));
    keep(detector().is_blank());
    keep(detector().baseline());
    keep(detector().restore(any()));
    detector().forget();

    keep((detector().health(), detector().history(), detector().resume(any())));
    keep((detector().keep_measured(any()), detector().measured(any())));
    keep((detector().velocity(any()), detector().changes(any())));

    keep(detector().code());
    keep(detector().features(any()));
    keep(detector().reconstruct(any()));
    keep(detector().decode(any(), any()));
    keep(detector().spread(any()));
    keep(detector().generate(any(), any(), any()));
}

fn text(out: &mut dyn Write, verdict: Verdict) {
    keep((verdict.score.to_f32(), verdict.score.to_decibels(), verdict.status.name()));
    keep(write!(out, "{} {}", verdict.score, any::<Error>()));
    keep((verdict.pack(), Verdict::unpack(any()), write!(out, "{}", any::<Change>())));
    for index in verdict.cause.features() {
        keep(write!(out, "{}", any::<&Model>().feature_name(index)));
    }
}

fn link(decoder: &mut Decoder, offer: &Offer) {
    keep(decoder.push::<Request>(any()));
    keep(decoder.push::<Message>(any()));
    keep(offer.wire(any()));
}
