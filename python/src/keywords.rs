//! Python's keyword arguments, parsed as the command's flags. So every flag is a keyword, with the
//! same default and the same checks, and there is no list here to keep in step.

use std::fmt;

use anyhow::{Result, anyhow};
use clap::{ArgAction, Args, Command};

/// Each keyword with its value as text, or `None` for the default. A switch is `True` or `False`.
pub type Keywords = Vec<(String, Option<String>)>;

/// A keyword that is no flag, which Python calls a `TypeError`.
#[derive(Debug)]
pub struct UnknownKeyword {
    keyword: String,
    known: Vec<String>,
}

impl fmt::Display for UnknownKeyword {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "there is no option '{}'; the options are {}",
            self.keyword,
            self.known.join(", ")
        )
    }
}

/// The options that the keywords stand for.
pub fn parse<Options: Args>(keywords: Keywords) -> Result<Options> {
    parse_with(keywords, None)
}

/// The same for a command that takes an `argument` too.
pub fn parse_with<Options: Args>(keywords: Keywords, argument: Option<String>) -> Result<Options> {
    let parser = Options::augment_args(Command::new("misfit").no_binary_name(true));
    let flags = || parser.get_arguments().filter_map(|flag| Some((flag.get_long()?, flag)));
    let mut words = Vec::new();
    for (keyword, value) in keywords {
        let Some((long, flag)) = flags().find(|(long, _)| keyword_of(long) == keyword) else {
            let known = flags().map(|(long, _)| keyword_of(long)).collect();
            return Err(anyhow!(UnknownKeyword { keyword, known }));
        };
        match (flag.get_action(), value.as_deref()) {
            (_, None) | (ArgAction::SetTrue, Some("False")) => {}
            (ArgAction::SetTrue, Some("True")) => words.push(format!("--{long}")),
            (_, Some(value)) => words.push(format!("--{long}={value}")),
        }
    }
    words.extend(argument.into_iter().flat_map(|argument| ["--".into(), argument]));
    let options = parser.try_get_matches_from(words).and_then(|it| Options::from_arg_matches(&it));
    options.map_err(|error| {
        // The paragraphs after the first are about the command line.
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        anyhow!("{cause}")
    })
}

fn keyword_of(flag: &str) -> String {
    flag.replace('-', "_")
}
