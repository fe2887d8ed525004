//! What the reader noticed about one source.

/// Something that was skipped, missing or assumed.
#[derive(Clone, Debug, PartialEq)]
pub enum ReadProblem {
    /// Lines or rows of one irregular kind.
    Irregular {
        /// The kind.
        kind: Irregularity,
        /// How many there were.
        times: u64,
        /// The first of them.
        first: Occurrence,
        /// Whether places are lines of text, rather than rows of an array.
        is_text: bool,
    },
    /// This many unnamed values in a line were read as channels, but may be a window.
    MayBeWindows(usize),
    /// The array is a stack of windows rather than of images.
    ArrayOfWindows {
        /// The samples in a window.
        samples: usize,
        /// The values in a sample.
        axes: usize,
        /// Whether each window holds one axis after another.
        is_transposed: bool,
    },
    /// The table is a few long rows, which are probably its channels.
    Transposed {
        /// How many.
        rows: usize,
        /// The values in each.
        columns: usize,
    },
    /// These columns behave like a counter or like parts of a clock, so they are not channels.
    NoSensors(Vec<String>),
    /// Each row holds the reading of one sensor, and each sensor was made a channel.
    LongTable {
        /// The column that names the sensors.
        column: String,
        /// How many it names.
        sensors: usize,
    },
    /// The time stamps come in bunches, so they were taken for times of arrival.
    Bunches {
        /// The mean rate.
        rate_hz: f64,
    },
    /// The source holds more than the one table that was read.
    OtherTables {
        /// The sheet or the arrays that were read.
        read: Vec<String>,
        /// Those that were not.
        others: Vec<String>,
    },
    /// The source seems to come from another sensor than an earlier one.
    OtherSensor {
        /// The earlier source.
        than: String,
        /// Why it seems so.
        sign: SensorSign,
        /// Whether that is so sure that the source was left out.
        is_left_out: bool,
    },
    /// This time column does not advance, so it gives no rate.
    ClockStandsStill(String),
    /// A time column states no unit, so the likely one was taken.
    TimeUnitAssumed {
        /// Its name.
        column: String,
        /// What it advances by in a row.
        step: f64,
        /// The rate that this was taken to mean.
        rate_hz: f64,
    },
    /// Its rate is more than 5 % from the expected one, which moves every frequency as much.
    WrongRate {
        /// The rate that it has.
        rate_hz: f64,
        /// That of the model, of the other sources, or of the options.
        expected_hz: f64,
    },
    /// The source did not keep the rate that it started with.
    UnsteadyRate {
        /// The rate of its first rows.
        start_hz: f64,
        /// The rate of all of them.
        overall_hz: f64,
    },
    /// The source has fewer rows than its header says.
    EndsEarly {
        /// The rows that it has.
        rows: u64,
        /// The rows in its header.
        announced: u64,
    },
    /// The source is shorter than one window.
    NoWindow {
        /// The rows that it has.
        rows: usize,
        /// The rows in a window.
        window: usize,
    },
    /// The source was left out, since it holds the same rows as the one of this name.
    CopyOf(String),
}

/// A kind of line or row that is not plain data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Irregularity {
    /// A line above the data that is neither header nor comment.
    Preamble,
    /// A blank line between rows.
    Blank,
    /// A torn line, or a message between rows.
    Torn,
    /// A row with an empty or NaN reading.
    Missing,
    /// A row with text in place of a reading.
    Unreadable,
    /// A row without a time.
    Untimed,
    /// A row without a label.
    Unlabelled,
    /// A row after a gap in time.
    Gap,
    /// A row after one sample that is missing from a steady clock.
    LostSample,
}

/// What shows that two sources come from different sensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SensorSign {
    /// They were recorded at the same time.
    SameTime,
    /// They state different units.
    Units,
    /// Their names mention different kinds of sensor.
    FileName,
}

/// Where an irregularity is, and what is there.
#[derive(Clone, Debug, PartialEq)]
pub struct Occurrence {
    /// The line or row, counted from 1.
    pub place: u64,
    /// What is there.
    pub detail: Detail,
}

/// What is at the place of an irregularity.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    /// Nothing.
    Nothing,
    /// The start of the line, quoted and safe to print on a terminal.
    Excerpt(String),
    /// The name of the column at fault.
    Column(String),
    /// Text, in the time column.
    TextForTime,
    /// A step in time, of this many seconds.
    Step(f64),
}
