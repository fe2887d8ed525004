//! The flash that each release really wrote. `tests/fixtures` says how.

use misfit_core::link::Reply;

use super::keeping::kept;
use super::rig::SLOT_PAGES;
use super::*;
use crate::store::fake::{FakeSlot, Supply};

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The slots of a virtual board, whose files are named by address.
fn flash_of(board: &str) -> Flash {
    let supply = Supply::new(0);
    let slot = |address: &str| {
        FakeSlot::holding(&fixture(&format!("{board}/flash/{address}.bin")), SLOT_PAGES, &supply)
    };
    let (models, baselines) =
        (["21000000", "21400000"].map(slot), ["00100000", "00140000"].map(slot));
    let alarms = (board != "release").then(|| slot("00080000"));
    Flash { models, baselines, alarms, supply, key: None, memory_bytes: 16 << 10 }
}

/// Its model, what it has learned, and the scores of its kept alarms.
fn contents(rig: &mut Rig) -> (u32, Reply, Vec<f32>) {
    assert_eq!(rig.lesson_state(), LessonState::Saved);
    let scores = kept(rig).into_iter().map(|(record, _)| record.score.to_f32()).collect();
    (rig.model_id(), rig.ask(&Request::ReadBaseline(0)).unwrap(), scores)
}

#[test]
fn a_released_boards_flash_opens_whole_with_the_power_cut_at_any_step_of_its_upgrade() {
    for (board, model, scores) in [
        ("release", "models/v1/auto.misfit", &[][..]),
        ("release2/format-1", "release2/format-1/model.misfit", &[61.856018]),
        ("release2/keyed", "release2/keyed/model.misfit", &[1.4344788, 64.976364]),
    ] {
        let (before, file) = (flash_of(board), ModelFile::new(fixture(model)).unwrap());
        let whole = contents(&mut Rig::boot(before.clone(), &healthy()));
        assert_eq!((whole.0, &whole.2[..]), (file.model().id(), scores));

        let mut steps = 0;
        loop {
            let mut flash = before.clone();
            flash.supply.cut_after(steps);
            let is_finished = crate::store::upgrade_model(&mut flash.models).is_ok();
            assert_eq!(
                contents(&mut Rig::boot(flash, &healthy())),
                whole,
                "{board}, cut at {steps}"
            );
            if is_finished {
                break;
            }
            steps += 1;
        }
        // Each word is a step, and the fake tears it in any of its bits.
        let is_old = fixture(model) != file.bytes();
        assert!(if is_old { steps > file.bytes().len() / 4 } else { steps == 0 }, "{board}");
    }
}

#[test]
fn a_model_is_upgraded_only_once() {
    let upgraded = Rig::boot(flash_of("release"), &healthy()).power_off();
    let again = Rig::boot(upgraded.clone(), &healthy()).power_off();
    assert_eq!(upgraded.models.map(|slot| slot.erases), again.models.map(|slot| slot.erases));
}
