//! The pieces of HTML that every section uses.

use std::fmt::{self, Display, Formatter};

use askama::Template;
use askama::filters::HtmlSafe;

/// HTML that a template made. Another template takes it as it is, and escapes all other text.
pub struct Markup(String);

impl<T: Template> From<T> for Markup {
    fn from(template: T) -> Self {
        Self(template.to_string())
    }
}

impl Display for Markup {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl HtmlSafe for Markup {}

/// A sentence between two cards.
pub fn remark(text: &str) -> Markup {
    #[derive(Template)]
    #[template(path = "report/remark.html")]
    struct Remark<'a> {
        text: &'a str,
    }
    Remark { text }.into()
}

/// The key to a chart's colours: a class and a label for each.
pub fn legend(entries: &[(&str, &str)]) -> Markup {
    #[derive(Template)]
    #[template(path = "report/legend.html")]
    struct Legend<'a> {
        entries: &'a [(&'a str, &'a str)],
    }
    Legend { entries }.into()
}

/// A horizontal bar of parts, each a class and a share of the full width.
pub fn bar(parts: &[(&str, f64)]) -> Markup {
    #[derive(Template)]
    #[template(path = "report/bar.html")]
    struct Bar<'a> {
        parts: Vec<(&'a str, f64)>,
    }
    let visible = parts.iter().filter(|(_, share)| *share > 0.0);
    Bar { parts: visible.map(|&(class, share)| (class, share * 100.0)).collect() }.into()
}

/// The class and the label of windows that are truly normal, anomalous or neither.
pub fn kind(anomalous: Option<bool>) -> (&'static str, &'static str) {
    match anomalous {
        Some(false) => ("normal", "normal"),
        Some(true) => ("anomalous", "anomalous"),
        None => ("muted", "unlabelled"),
    }
}

/// The values that [`kind`] tells apart.
pub const KINDS: [Option<bool>; 3] = [Some(false), Some(true), None];
