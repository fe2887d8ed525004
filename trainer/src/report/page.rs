//! The frame of a page: its head, its tiles and its cards.

use askama::Template;

use super::markup::Markup;
use crate::evaluate::Headline;

#[derive(Template)]
#[template(path = "report/page.html")]
pub struct Page<'a> {
    /// The kind of page, such as "Evaluation".
    pub title: &'a str,
    /// What it is about, such as a model file's name.
    pub name: &'a str,
    /// What the figures rest on.
    pub scope: String,
    pub tiles: Vec<Headline>,
    pub cards: Vec<Markup>,
    /// How the footer starts, such as a model's identifier.
    pub subject: String,
}
