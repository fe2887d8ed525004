//! The application in C, as `examples/stm32f4` has it, on Renode's own models of a chip and a sensor.

use anyhow::Result;
use misfit_tests::renode::Renode;
use misfit_tests::{Scratch, signals};
use serde_json::Value;
use xshell::{Shell, cmd};
use xtask::setup::{self, Program};
use xtask::workspace;

use crate::board::{in_alarm, monitor};
use crate::c_targets::stated_figure;
use crate::kept_alarms::{assert_scores_alike, saved_alarms};

/// The end of the example's RAM, where its stack starts.
const STACK_TOP: u32 = 0x2004_0000;
const PAINTED_BYTES: u32 = 16 << 10;

/// Builds the example as `docs/c.md` says, with `main` in place of its own.
fn build(sh: &Shell, main: &str) -> Result<()> {
    let example = workspace::root().join("examples/stm32f4");
    sh.write_file("main.c", main)?;
    cmd!(
        sh,
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -nostartfiles
         -Wall -Wextra -Wconversion -Werror -Wl,--gc-sections -T{example}/memory.ld -I{example} -Iout
         main.c {example}/board.c out/libmisfit.a -o example.elf"
    )
    .run()?;
    Ok(cmd!(sh, "arm-none-eabi-size example.elf").run()?)
}

/// Writes what Renode's ADXL345 is fed, which is four times the counts that it gives.
fn write_counts(scratch: &Scratch, name: &str, hz: f64) {
    let line =
        |row: [f64; 3]| row.map(|g| ((g * 256.0).round() * 4.0).to_string()).join(" ") + "\n";
    scratch.write(name, String::from_iter(signals::vibration(20_000, hz, 1).into_iter().map(line)));
}

struct Bench {
    board: Renode,
    scratch: Scratch,
}

impl Bench {
    fn play(&mut self, name: &str) {
        self.board.run(&format!("play \"{}\"", self.scratch.path(name).display()));
    }

    #[track_caller]
    fn misfit(&self, arguments: &str) -> String {
        let outcome = self.scratch.run(&format!("{arguments} --port port"));
        outcome.stderr + &outcome.stdout
    }

    #[track_caller]
    fn led_goes(&mut self, on: bool) {
        self.board.wait_until(&format!("the LED is {on}"), |it| it.is("gpioPortD.led State") == on);
    }

    fn reset(&mut self) {
        self.board.run("machine RequestReset");
        self.board.pass(1.0);
    }

    /// How far the stack has reached. Renode's RAM starts as zeros.
    fn stack_used(&mut self) -> f64 {
        let start = STACK_TOP - PAINTED_BYTES;
        let bytes = self.board.run(&format!("sysbus ReadBytes {start} {PAINTED_BYTES}"));
        let untouched = bytes.split("0x").skip(1).take_while(|byte| byte.starts_with("00")).count();
        let used = f64::from(PAINTED_BYTES) - untouched as f64;
        println!("{used} bytes of stack");
        used
    }
}

#[test]
#[ignore = "slow: `cargo xtask release stm32f4` runs it"]
fn a_c_program_is_recorded_updated_and_taught_and_keeps_it_all_over_a_reset() -> Result<()> {
    setup::programs(&[Program::ARM_GCC])?;
    let (scratch, sh) = (Scratch::default(), Shell::new()?);
    sh.change_dir(scratch.path(""));
    scratch.run("blank --channels x,y,z --rate 200 --full-scale 4 -o blank.misfit");
    scratch.run("export blank.misfit --c out --target cortex-m4f");
    let main = sh.read_file(workspace::root().join("examples/stm32f4/main.c"))?;
    build(&sh, &main)?;
    for name in ["stm32f412.repl", "stm32f4.repl"] {
        let chip = sh.read_file(setup::renode_platforms()?.join("cpus").join(name))?;
        // That line downloads the names of registers.
        let lines = Vec::from_iter(chip.lines().filter(|line| !line.contains("ApplySVD")));
        scratch.write(name, lines.join("\n"));
    }
    write_counts(&scratch, "normal.txt", 23.0);
    write_counts(&scratch, "other.txt", 71.0);
    let files = [("chip", "stm32f412.repl"), ("elf", "example.elf")];
    let board = Renode::start(&scratch, "stm32f4.resc", &files, "seconds");
    let mut bench = Bench { board, scratch };

    bench.play("normal.txt");
    bench.board.pass(0.5);
    let report = bench.misfit("capture --seconds 10 -o got.csv");
    assert!(report.contains("at 200 Hz, measured 200 Hz; none lost"), "{report}");
    bench.scratch.run("train got.csv --window 64 --alarm 4/5 -o fan.misfit");
    bench.misfit("push fan.misfit");
    assert_eq!(in_alarm(&monitor(&bench.scratch, "port", 10)), 0);
    bench.led_goes(false);

    bench.play("other.txt");
    bench.led_goes(true);
    bench.play("normal.txt");
    bench.reset();
    let alarms = saved_alarms(&bench.scratch, "port");
    assert_eq!(alarms[0]["seconds_ago"], Value::Null);
    assert_scores_alike(&bench.scratch, "fan.misfit", &alarms[0]);

    bench.play("other.txt");
    bench.led_goes(true);
    bench.misfit("learn --windows 30");
    bench.reset();
    let said = bench.misfit("monitor --windows 10");
    assert!(said.contains("with a learned baseline") && !said.contains("warning: "), "{said}");
    assert!(!said.contains(r#""alarm":true"#), "{said}");
    assert!((1000.0..stated_figure(&sh, "MISFIT_APP_STACK_BYTES")?).contains(&bench.stack_used()));

    // The same program with a key finds all that in flash.
    bench.scratch.run("keygen key");
    let key = cmd!(sh, "sh -c 'sed -n 2p key.pub | base64 -d | tail -c 32'").output()?.stdout;
    let key = format!("{key:?}").replace('[', "{").replace(']', "}");
    let lock =
        format!("misfit_app_require_signatures(app, (const uint8_t[]){key}, 32, 7); for (;;)");
    build(&sh, &main.replace("for (;;)", &lock))?;
    bench.board.run("pause; sysbus LoadELF $elf; machine Reset; start");
    bench.scratch.run("tune fan.misfit --alarm 5/6 -o tuned.misfit");
    assert!(bench.scratch.fail("push tuned.misfit --port port").contains("only signed models"));
    bench.scratch.run("sign tuned.misfit --key key");
    assert!(bench.misfit("push tuned.misfit").contains("with what it has learned"));
    bench.misfit("learn --forget --key key");
    bench.led_goes(true);
    bench.board.run("gpioPortA.button Press");
    bench.board.pass(0.1);
    bench.board.run("gpioPortA.button Release");
    bench.led_goes(false);
    assert!(bench.stack_used() < stated_figure(&sh, "MISFIT_APP_SIGNATURE_STACK_BYTES")?);
    Ok(())
}
