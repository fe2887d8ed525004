//! The flag that chooses the columns of verdicts.

use super::values_for;
use crate::stream::Field;

/// The flag `--fields`.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Fields {
    /// The columns to print [default: file,row,score,anomaly,alarm,cause,status]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    fields: Vec<Field>,
}

impl Fields {
    /// The columns, in their order.
    pub fn chosen(&self) -> &[Field] {
        if self.fields.is_empty() { &Field::USUAL } else { &self.fields }
    }
}

values_for!(Field {
    File: "file" "The file's name",
    Row: "row" "The window's last row, from 0",
    Time: "time" "That row's time, by the input's own clock",
    Score: "score" "How badly the window fits; the threshold is 1",
    Anomaly: "anomaly" "1 if the score is over the threshold",
    Alarm: "alarm" "1 after a sudden change, at a sensor fault, and in danger",
    Cause: "cause" "The features behind that",
    Status: "status" "`ok`, or a fault of the sensor",
    Trend: "trend" "The score of late, which a knock does not move",
    Level: "level" "`normal`, `changed`, `warning` or `danger`",
    Rise: "rise" "How far anything has risen above its normal of late, in dB",
    Warning: "warning" "1 from the level `warning` up",
    State: "state" "The state that the window is most like, from 0",
    Standstill: "standstill" "1 if that state is the machine standing still",
    Change: "change" "The cause of an anomaly or a level, with its direction and size",
});
