//! The JavaScript that turns a packed verdict into JSON on a LoRaWAN network server.

use misfit_core::Model;

use super::File;

/// The largest decoder that The Things Stack takes.
pub const MOST_BYTES: usize = 40_960;

/// The decoder, with the names of this model's features.
pub fn file(model: &Model) -> File {
    let (count, per_channel) =
        (model.feature_count(), model.feature_count() / model.channel_count());
    let name = |index: usize| model.feature_name(index as u16).to_string();
    let channels = Vec::from_iter((0..model.channel_count()).map(|channel| name(count + channel)));
    // Each name is that of a channel and an ending, which keeps a decoder of many channels small.
    let endings =
        Vec::from_iter((0..per_channel).map(|index| name(index).split_off(channels[0].len())));
    let is_exception = |&index: &usize| {
        name(index) != channels[index / per_channel].clone() + &endings[index % per_channel]
    };
    let exceptions =
        (0..count).filter(is_exception).map(|index| format!("{index}: {}", literal(&name(index))));

    let literals = |texts: &[String]| Vec::from_iter(texts.iter().map(|it| literal(it))).join(", ");
    let text = include_str!("templates/decoder.js")
        .replace("/* channels */", &literals(&channels))
        .replace("/* features */", &literals(&endings))
        .replace("/* exceptions */", &Vec::from_iter(exceptions).join(", "));
    File::new("decoder.js", text)
}

/// A string in plain ASCII, which no editor or web form can garble, and with no `*` that could be
/// taken for one of the template's marks.
fn literal(text: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') if !b"\"\\*".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", String::from_iter(text.encode_utf16().map(escaped)))
}
