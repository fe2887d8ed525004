//! The data sets, and what k nearest neighbours achieve on them.

use crate::measure::Detection;

/// A folder of data.
pub struct Set {
    pub name: &'static str,
    /// The rate, window and hop that the baseline has.
    pub flags: &'static str,
    /// The mean distance to the 5 nearest of all standardised training windows, in floating point,
    /// with the threshold at the training windows' 99th percentile.
    pub knn: Option<Detection>,
}

/// In alphabetical order, which decides each set's [`Half`].
pub const SUITE: [Set; 31] = [
    compared("ceiling-fan", "--rate 200 --window 200 --hop 200", [0.9755, 3.3, 80.4]),
    compared("cooler-fan", "--rate 50 --window 128 --hop 64", [0.9692, 0.5, 79.4]),
    compared("cwru", "--window 512 --hop 256", [1.0000, 2.6, 100.0]),
    compared("dcase-fan-00", "", [0.5910, 2.0, 0.5]),
    compared("dcase-pump-00", "", [0.9032, 3.0, 69.2]),
    compared("dcase-slider-00", "", [0.9890, 3.0, 94.1]),
    compared("dcase-toycar-01", "", [0.8800, 1.1, 26.5]),
    compared("dcase-valve-00", "", [1.0000, 1.0, 100.0]),
    compared("drone-sound", "--window 2048 --hop 1024", [0.9931, 9.4, 98.7]),
    compared("ecg5000", "", [0.9912, 0.7, 41.4]),
    compared("mems-rig", "--window 2048 --hop 512", [0.9985, 1.8, 95.5]),
    compared("mimii-fan-00", "--window 2048 --hop 1024", [0.8506, 11.8, 39.7]),
    compared("tab-aloi", "", [0.6114, 1.5, 2.8]),
    compared("tab-campaign", "", [0.7965, 0.9, 11.5]),
    compared("tab-cardio", "", [0.9409, 0.5, 42.3]),
    compared("tab-cover", "", [0.9692, 0.5, 46.0]),
    compared("tab-glass", "", [0.8767, 3.7, 11.1]),
    compared("tab-ionosphere", "", [0.9817, 0.0, 76.0]),
    compared("tab-landsat", "", [0.7790, 0.9, 3.3]),
    compared("tab-magic-gamma", "", [0.8373, 0.9, 29.0]),
    compared("tab-optdigits", "", [0.9643, 0.7, 0.0]),
    compared("tab-pendigits", "", [0.9992, 1.3, 99.4]),
    compared("tab-pima", "", [0.7389, 3.5, 8.6]),
    compared("tab-satellite", "", [0.8809, 1.6, 49.1]),
    compared("tab-satimage-2", "", [0.9989, 0.9, 97.1]),
    compared("tab-shuttle", "", [0.9991, 1.0, 100.0]),
    compared("tab-skin", "", [0.9803, 1.1, 55.0]),
    compared("tab-spambase", "", [0.8608, 0.9, 14.8]),
    compared("tab-waveform", "", [0.7527, 1.5, 21.0]),
    compared("tab-wilt", "", [0.6599, 1.5, 0.0]),
    compared("tab-wine", "", [0.9667, 4.2, 40.0]),
];

/// Sets without a comparable baseline. The trainer chooses their windows too.
pub const OTHERS: [Set; 13] = [
    alone("asd-02"),
    alone("asd-04"),
    alone("asd-08"),
    alone("asd-10"),
    alone("hydraulic"),
    alone("ims-3-stats"),
    alone("mimii-clips"),
    alone("nab-ambient-temperature"),
    alone("nab-machine-temperature"),
    alone("oil-well"),
    Set { flags: "--events", ..alone("screws") },
    alone("tennessee-eastman"),
    alone("wrist-imu"),
];

const fn compared(name: &'static str, flags: &'static str, knn: [f64; 3]) -> Set {
    let [auc, false_alarms, caught] = knn;
    Set { name, flags, knn: Some(Detection { auc, false_alarms, caught }) }
}

const fn alone(name: &'static str) -> Set {
    Set { name, flags: "", knn: None }
}

/// The suite's sets belong to these in turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    /// The detector's constants are chosen on these,
    ChosenOn,
    /// and then checked on these.
    Unseen,
}

impl Half {
    pub fn name(self) -> &'static str {
        match self {
            Self::ChosenOn => "chosen-on",
            Self::Unseen => "unseen",
        }
    }
}

impl Set {
    pub fn half(&self) -> Option<Half> {
        let index = SUITE.iter().position(|set| set.name == self.name)?;
        Some([Half::ChosenOn, Half::Unseen][index % 2])
    }

    /// Its own name, and those of the groups that it is in.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let groups = self.half().into_iter().flat_map(|half| ["suite", half.name()]);
        groups.chain([self.name])
    }
}
