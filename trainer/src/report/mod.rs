//! One self-contained HTML page about a model and its verdicts.
//!
//! Charts are inline SVG, drawn to a fixed number of marks however many windows there are. The
//! page has no script and loads nothing.

mod causes;
mod clock;
mod episodes;
mod learning;
mod markup;
mod memory;
mod plot;
mod reconstruction;
mod separation;
mod timeline;

use self::markup::{Text, card};
use crate::evaluate::{Evaluation, Figures, Headline};
use crate::model::ModelFile;
use crate::progress::Epoch;
use crate::words::{self, duration};

/// What a page shows.
pub struct Report<'a> {
    /// The model file's name.
    pub name: &'a str,
    /// The model.
    pub file: &'a ModelFile,
    /// What `inspect` or `train` says about it: a short label and plain words.
    pub facts: &'a [(&'a str, String)],
    /// Its verdicts.
    pub evaluation: &'a Evaluation,
    /// For the report on a training, its learning curve, which is empty for PCA and SVD.
    pub training: Option<&'a [Epoch]>,
}

impl Report<'_> {
    /// The whole page.
    pub fn to_html(&self) -> String {
        let (model, evaluation) = (&self.file.model(), self.evaluation);
        let figures = Figures::of(evaluation);
        let title = match self.training {
            Some(_) => "Training report",
            None if evaluation.is_labelled() => "Evaluation",
            None => "Monitoring report",
        };
        let cards = [
            Some(timeline::chart(evaluation, self.file.contents().trend.level)),
            episodes::cards(self.file, evaluation),
            Some(separation::histogram(evaluation)),
            separation::roc(evaluation, &figures),
            self.training.and_then(learning::chart),
            reconstruction::charts(model, self.file.notes().image, evaluation),
            Some(causes::table(model, evaluation)),
            Some(memory::budget(model, self.file.bytes().len())),
            Some(self.facts()),
            timeline::files(evaluation),
        ];
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}: {title}</title>
<style>{style}</style>
</head>
<body>
<header><p class="kicker">misfit · {title}</p><h1>{name}</h1><p>{scope}</p></header>
<dl class="tiles">{tiles}</dl>
<main>{cards}</main>
<footer>Model {id:08x} · misfit {version} · Scores come from the integer code that runs on the device.</footer>
</body>
</html>
"#,
            name = Text(self.name),
            style = include_str!("style.css"),
            scope = self.scope(),
            tiles = tiles(&evaluation.headlines(&figures)),
            cards = cards.into_iter().flatten().collect::<String>(),
            id = model.id(),
            version = env!("CARGO_PKG_VERSION"),
        )
    }

    /// What the figures rest on.
    fn scope(&self) -> String {
        let windows = words::count(self.evaluation.outcomes().count(), "window");
        let files = words::count(self.evaluation.tracks.len(), "file");
        let time =
            self.evaluation.seconds().map(|seconds| format!(", {} in all", duration(seconds)));
        let caveat = self.training.map(|_| {
            " This is the data that the model learned from, so expect more false alarms on new data."
        });
        format!("{windows} from {files}{}.{}", time.unwrap_or_default(), caveat.unwrap_or_default())
    }

    fn facts(&self) -> String {
        let row = |(label, text): &(&str, String)| {
            format!("<dt>{}</dt><dd>{}</dd>", Text(label), Text(text))
        };
        let rows: String = self.facts.iter().map(row).collect();
        card("wide", "The model", "", &format!(r#"<dl class="facts">{rows}</dl>"#))
    }
}

fn tiles(headlines: &[Headline]) -> String {
    let tiles = headlines.iter().map(|line| {
        format!("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>", line.label, line.value, line.detail)
    });
    tiles.collect()
}
