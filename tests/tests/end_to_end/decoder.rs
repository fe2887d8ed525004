//! The LoRaWAN decoder reads every packet under Node as `Verdict::unpack` does.

use std::process::Command;

use misfit_core::{Model, Verdict};
use misfit_tests::Scratch;
use misfit_tests::signals::{csv, vibration};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use xtask::setup::{self, Program};

fn expected(model: &Model, bytes: &[u8]) -> Value {
    let Some(verdict) = Verdict::unpack(bytes) else {
        return json!({ "errors": ["this is no misfit verdict of 11 bytes"] });
    };
    let name = |index: u16| match usize::from(index) < model.feature_count() + model.channel_count()
    {
        true => model.feature_name(index).to_string(),
        false => format!("feature {index}"),
    };
    // As whole numbers, which JSON keeps exactly.
    json!({ "data": {
        "level": verdict.level.name(), "rise": verdict.rise.to_bits(), "alarm": verdict.alarm,
        "warning": verdict.warning, "anomaly": verdict.anomalous,
        "cause": Vec::from_iter(verdict.cause.features().map(name)),
        "score": verdict.score.to_bits(), "trend": verdict.trend.to_bits(),
        "status": verdict.status.name(), "state": verdict.state, "standstill": verdict.standstill,
    }})
}

#[test]
fn the_decoder_agrees_with_the_core_on_packets_of_every_release() {
    setup::programs(&[Program::NODE]).unwrap();
    let scratch = Scratch::default();
    scratch.write("a.csv", csv("", vibration(8000, 23.0, 1)));
    let mut train = scratch.command("train a.csv --rate 200 --kind pca --unit 1,2=g -o m --names");
    assert!(
        train.arg("\"+x+\"\\,/* features */ é\u{2028}😀,gyro").output().unwrap().status.success()
    );
    scratch.run("export m --decoder m.js");
    scratch.run("export m --decoder m.js");
    assert!(scratch.fail("export m --decoder a.csv").contains("would be lost"));
    let file = scratch.read("m");
    let model = Model::parse(&file).unwrap();

    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut packets = Vec::from_iter((0..3000).map(|_| random.random::<[u8; 11]>().to_vec()));
    for index in 0..200 {
        let mut verdict = Verdict::default();
        verdict.cause = (index..=index + index % 3).collect();
        let [low, high] = index.to_le_bytes();
        let released = vec![0x45, 3, 0xa0, 0x05, 0x50, low, high, low, high, 0xff, 0xff];
        packets.extend([verdict.pack().to_vec(), released]);
    }
    packets.extend([vec![], vec![0; 12], Verdict::default().pack().to_vec()]);
    let driver = format!(
        "console.log(JSON.stringify({packets:?}.map(bytes => decodeUplink({{ bytes, fPort: 1 }})),
         (key, value) => key === 'rise' ? value * 4 : /score|trend/.test(key) ? value * 65536 : value))"
    );
    scratch.write("run.js", [scratch.read("m.js"), driver.into()].concat());
    let output = Command::new("node").arg(scratch.path("run.js")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let decoded: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(decoded, Vec::from_iter(packets.iter().map(|bytes| expected(&model, bytes))));
}
