//! The flags for the library's options.
//!
//! The library knows nothing of clap. For each of its option structs there is a struct here that
//! declares the flags, and `flags_for!` lets a command flatten the library's struct in its place.

mod alarm;
mod fields;
mod fit;
mod guard;
mod mqtt;
mod plan;

pub use fields::Fields;
pub(super) use mqtt::Mqtt;
pub(super) use plan::size;

use crate::calibrate::AlarmOptions;
use crate::fit::FitOptions;
use crate::plan::{SignalOptions, Target};
use crate::tasks::{ImportOptions, TrainOptions};

/// Parses `$options` as `$flags`, which has the same fields.
macro_rules! flags_for {
    ($options:ident from $flags:ident { $($field:ident),* }) => {
        impl clap::FromArgMatches for $options {
            fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
                let $flags { $($field),* } = $flags::from_arg_matches(matches)?;
                Ok(Self { $($field),* })
            }

            fn update_from_arg_matches(
                &mut self,
                matches: &clap::ArgMatches,
            ) -> Result<(), clap::Error> {
                Self::from_arg_matches(matches).map(|options| *self = options)
            }
        }

        impl clap::Args for $options {
            fn augment_args(command: clap::Command) -> clap::Command {
                $flags::augment_args(command)
            }

            fn augment_args_for_update(command: clap::Command) -> clap::Command {
                $flags::augment_args_for_update(command)
            }
        }
    };
}

/// Gives each variant of a library's enum its name on the command line, and its help.
macro_rules! values_for {
    ($enum:ident { $($variant:ident: $name:literal $help:literal,)* }) => {
        impl clap::ValueEnum for $enum {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),*]
            }

            fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
                Some(match self {
                    $(Self::$variant => clap::builder::PossibleValue::new($name).help($help),)*
                })
            }
        }
    };
}

use {flags_for, values_for};

#[derive(clap::Args)]
struct TrainFlags {
    #[command(flatten)]
    signal: SignalOptions,
    #[command(flatten)]
    network: FitOptions,
    #[command(flatten)]
    alarm: AlarmOptions,
    #[command(flatten)]
    target: Target,
    /// Learn from everything, even readings and stretches that look like faults
    #[arg(long, help_heading = "Reading data")]
    keep_all: bool,
    /// Give one verdict for each burst of activity, or for each file that holds one
    #[arg(long, help_heading = "Kind of machine", conflicts_with_all = ["window", "hop", "features", "bands", "log_bands"])]
    events: bool,
    /// Channels that explain the others, such as the speed or the load; `hour` is that of the day
    #[arg(long, value_name = "a,b", value_delimiter = ',', help_heading = "Kind of machine")]
    context: Vec<String>,
}

flags_for!(TrainOptions from TrainFlags { signal, network, alarm, target, keep_all, events, context });

#[derive(clap::Args)]
struct ImportFlags {
    /// The rows in a window, if the network takes any number
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    window: Option<u16>,
    /// If the network takes a window of rows, the rows from one to the next [default: half a window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    hop: Option<u32>,
    #[command(flatten)]
    alarm: AlarmOptions,
    #[command(flatten)]
    target: Target,
}

flags_for!(ImportOptions from ImportFlags { window, hop, alarm, target });
