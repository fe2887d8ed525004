//! `defmt-log IMAGE LOG` prints the messages in a log that a firmware image wrote.

use std::{env, fs};

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let [_, image, log] = &Vec::from_iter(env::args_os())[..] else {
        bail!("usage: defmt-log IMAGE LOG");
    };
    let table =
        defmt_decoder::Table::parse(&fs::read(image)?)?.context("the image logs nothing")?;
    let mut decoder = table.new_stream_decoder();
    decoder.received(&fs::read(log)?);
    while let Ok(frame) = decoder.decode() {
        println!("{}", frame.display_message());
    }
    Ok(())
}
