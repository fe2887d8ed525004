//! One self-contained HTML page about a model and its verdicts.
//!
//! Charts are inline SVG, drawn to a fixed number of marks however many windows there are. The
//! page has no script and loads nothing. All its HTML is in `templates/report`, and a template
//! escapes whatever it is given but the [`Markup`] of another.

mod causes;
mod clock;
mod episodes;
mod files;
pub mod fleet;
mod learning;
mod markup;
mod memory;
mod page;
mod plot;
mod reconstruction;
mod rise;
mod separation;
mod timeline;

use askama::Template;

use self::markup::Markup;
use self::page::Page;
use crate::evaluate::{Evaluation, Figures};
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
        let is_watched = evaluation.is_signal && !evaluation.is_labelled();
        let mut cards = Vec::from_iter(is_watched.then(|| rise::chart(evaluation)));
        cards.push(timeline::chart(evaluation, self.file.contents().trend.level));
        cards.extend(episodes::cards(self.file, evaluation));
        cards.push(separation::histogram(evaluation));
        cards.extend(separation::roc(evaluation, &figures));
        cards.extend(self.training.and_then(learning::chart));
        cards.extend(reconstruction::charts(model, self.file.notes().image, evaluation));
        cards.push(causes::table(model, evaluation));
        cards.push(memory::budget(model, self.file.bytes().len()));
        cards.push(Markup::from(Facts { facts: self.facts }));
        cards.extend(files::table(evaluation));
        let (tiles, subject) =
            (evaluation.headlines(&figures), format!("Model {:08x}", model.id()));
        Page { title, name: self.name, scope: self.scope(), tiles, cards, subject }.to_string()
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
}

#[derive(Template)]
#[template(path = "report/facts.html")]
struct Facts<'a> {
    facts: &'a [(&'a str, String)],
}
