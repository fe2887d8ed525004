//! The pieces of HTML that every section uses.

use std::fmt::{self, Display, Formatter, Write};

/// Displays as text in an element or an attribute, whatever it contains.
pub struct Text<T>(pub T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(letter),
        })
    }
}

/// A section with a title and a sentence on how to read it. All arguments are HTML.
pub fn card(class: &str, title: &str, caption: &str, body: &str) -> String {
    format!("\n<section class=\"{class}\"><h2>{title}</h2><p>{caption}</p>{body}</section>")
}

/// The key to a chart's colours: a class and a label for each.
pub fn legend(entries: &[(&str, &str)]) -> String {
    let entry =
        |(class, label): &(&str, &str)| format!(r#"<li><i class="{class}"></i>{label}</li>"#);
    format!(r#"<ul class="legend">{}</ul>"#, entries.iter().map(entry).collect::<String>())
}

/// A horizontal bar of parts, each a class and a share of the full width.
pub fn bar(parts: &[(&str, f64)]) -> String {
    let part = |(class, share): &(&str, f64)| {
        format!(r#"<i class="{class}" style="width:{:.1}%"></i>"#, share * 100.0)
    };
    let parts: String = parts.iter().filter(|(_, share)| *share > 0.0).map(part).collect();
    format!(r#"<span class="bar">{parts}</span>"#)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_stays_text() {
        assert_eq!(Text("<a b=\"c\">&'").to_string(), "&lt;a b=&quot;c&quot;&gt;&amp;&#39;");
    }
}
