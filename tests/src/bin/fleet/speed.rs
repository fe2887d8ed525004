//! The time and the memory of `misfit fleet`.

use std::fs;

use anyhow::Result;
use misfit_tests::Scratch;
use misfit_tests::signals::{vibration, wav};

const BURSTS_A_DAY: u32 = 144;
/// The bursts are links to so many files, which spares the disk.
const DIFFERENT: u32 = 200;

pub fn run(machines: u32, days: u32) -> Result<()> {
    let scratch = Scratch::default();
    for at in 0..DIFFERENT {
        scratch.write(&format!("good/{at}.wav"), wav(&vibration(256, 23.0, at.into()), 200, 4.0));
    }
    scratch.run("train good --bursts --every 10min --scale 4 --unit g -o m");
    let add = |machine: u32, at: u32| {
        // Months of 28 days keep the names simple, and a day or two without bursts does no harm.
        let (day, hour, minute) = (at / BURSTS_A_DAY, at / 6 % 24, at % 6 * 10);
        let date = format!("2024{:02}{:02}T{hour:02}{minute:02}", 1 + day / 28, 1 + day % 28);
        let original = scratch.path(&format!("good/{}.wav", (machine + at) % DIFFERENT));
        fs::hard_link(original, scratch.path(&format!("plant/{machine}/{date}.wav")))
    };
    let bursts = days * BURSTS_A_DAY;
    for machine in 0..machines {
        scratch.write(&format!("plant/{machine}/m.misfit"), scratch.read("m"));
        (0..bursts).try_for_each(|at| add(machine, at))?;
    }

    println!(
        "| {machines} machines, {} files | CPU seconds | peak memory, MB |",
        machines * bursts
    );
    println!("| --- | ---: | ---: |");
    for (at, run) in (bursts..).zip(["first run", "with one new file each"]) {
        let [_, seconds, megabytes] = scratch.measure("fleet plant")?;
        println!("| {run} | {seconds:.1} | {megabytes:.0} |");
        (0..machines).try_for_each(|machine| add(machine, at))?;
    }
    Ok(())
}
