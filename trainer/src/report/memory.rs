//! Where the model's flash and RAM go.

use askama::Template;
use misfit_core::Model;
use misfit_core::internals::{self, List};
use serde::Serialize;

use super::markup::{Markup, bar};

#[derive(Template)]
#[template(path = "report/memory.html")]
struct Memory {
    rows: Vec<Row>,
}

struct Row {
    class: &'static str,
    name: &'static str,
    bytes: usize,
    bar: Markup,
}

pub fn budget(model: &Model<'_>, flash_bytes: usize) -> Markup {
    let contents = internals::contents(model);
    let (network, blocks) = (contents.network, contents.recipe.blocks);
    let head = network.variational.map_or(0, |head| head.log_variance.bytes().len());
    let layers = network.encoder.bytes().len() + network.decoder.bytes().len() + head;
    let blocks: Vec<u8> = List::emit(&Vec::from_iter(blocks.iter()));
    let flash = [
        ("network", layers),
        ("scoring", stored_len(&(contents.scoring.centres, contents.scoring.learned))),
        ("features and scaling", blocks.len() + stored_len(&contents.scales)),
    ];
    let window = [(
        "window of samples",
        usize::from(contents.sampling.window) * model.channel_count() * size_of::<i16>(),
    )];
    let largest = flash_bytes.max(model.ram_bytes());
    let mut rows = breakdown("Flash", flash_bytes, &flash, "names and checks", largest);
    rows.extend(breakdown("RAM", model.ram_bytes(), &window, "working space", largest));
    Memory { rows }.into()
}

fn stored_len(part: &impl Serialize) -> usize {
    postcard::to_stdvec(part).map_or(0, |bytes| bytes.len())
}

/// The rows for a total, its known parts and the rest.
fn breakdown(
    title: &'static str,
    total: usize,
    parts: &[(&'static str, usize)],
    rest: &'static str,
    largest: usize,
) -> Vec<Row> {
    let row = |class, colour, name, bytes: usize| Row {
        class,
        name,
        bytes,
        bar: bar(&[(colour, bytes as f64 / largest as f64)]),
    };
    let rest = (rest, total.saturating_sub(parts.iter().map(|part| part.1).sum()));
    let parts = parts.iter().chain([&rest]).map(|&(name, bytes)| row("part", "muted", name, bytes));
    [row("total", "ink", title, total)].into_iter().chain(parts).collect()
}
