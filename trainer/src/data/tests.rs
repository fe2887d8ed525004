use super::{Dataset, ReadOptions, sources};
use crate::progress::ignore;

#[test]
fn files_of_different_sensors_are_not_runs_of_one() {
    let pooled = |files: [(&str, u32); 2]| {
        let folder = tempfile::tempdir().unwrap();
        for ((name, start), shift) in files.into_iter().zip(0..) {
            let text = "time,x\n".to_owned()
                + &String::from_iter(
                    (0..50).map(|i| format!("{},{}\n", 1_700_000_000 + start + i, (i + shift) % 7)),
                );
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let sources = sources(&[folder.path().into()]).unwrap();
        let dataset = Dataset::read(&sources, &ReadOptions::default(), &mut ignore).unwrap();
        (dataset.row_count() / 50, dataset.warnings.len())
    };
    assert_eq!(pooled([("Accelerometer.csv", 0), ("Gyroscope.csv", 0)]), (1, 1));
    assert_eq!(pooled([("acc.csv", 0), ("gyro.csv", 100)]), (2, 1));
    assert_eq!(pooled([("left.csv", 0), ("right.csv", 1)]), (2, 1));
    assert_eq!(pooled([("acc1.csv", 0), ("acc2.csv", 49)]), (2, 0));
}
