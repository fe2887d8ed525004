//! Where the model's flash and RAM go.

use misfit_core::Model;
use misfit_core::internals::{self, List};
use serde::Serialize;

use super::markup::{bar, card};

pub fn budget(model: &Model<'_>, flash_bytes: usize) -> String {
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
    let window = [("window of samples", model.window() * model.channel_count() * size_of::<i16>())];
    let largest = flash_bytes.max(model.ram_bytes());
    let rows = breakdown("Flash", flash_bytes, &flash, "names and checks", largest)
        + &breakdown("RAM", model.ram_bytes(), &window, "working space", largest);
    let caption = "In bytes, without the library's code and stack.";
    card("", "Memory on the device", caption, &format!("<table>{rows}</table>"))
}

fn stored_len(part: &impl Serialize) -> usize {
    postcard::to_stdvec(part).map_or(0, |bytes| bytes.len())
}

/// The rows for a total, its known parts and the rest.
fn breakdown(
    title: &str,
    total: usize,
    parts: &[(&str, usize)],
    rest: &str,
    largest: usize,
) -> String {
    let row = |class, colour, name: &str, bytes: usize| {
        let bar = bar(&[(colour, bytes as f64 / largest as f64)]);
        format!(r#"<tr class="{class}"><th>{name}<td>{}<td class="graph">{bar}"#, bytes)
    };
    let rest = (rest, total.saturating_sub(parts.iter().map(|part| part.1).sum()));
    let parts = parts.iter().chain([&rest]).map(|&(name, bytes)| row("part", "muted", name, bytes));
    row("total", "ink", title, total) + &parts.collect::<String>()
}
