//! Refuses commas that can be read in two ways with different numbers as the result.

use anyhow::{Result, ensure};

use super::cells::is_grouped;
use super::fields::{Fields, texts};
use super::head::Head;
use super::lines::comment;
use super::table::Table;

pub fn check(lines: &[Vec<u8>], table: &Table, head: &Head) -> Result<()> {
    if table.delimiter != b',' {
        return Ok(());
    }
    let mut fields = Fields::new(table.delimiter);
    let mut split = |at: usize| texts(&mut fields, &lines[at]);
    let rows: Vec<Vec<String>> = table.rows.iter().map(|(at, _)| split(*at)).collect();
    let line = head.first_row + 1;

    let mut quoted = rows.iter().flatten().filter(|field| field.contains(','));
    ensure!(
        table.decimal != b',' || !quoted.all(|field| is_grouped(field.as_bytes(), b',')),
        "from line {line} on, the comma in a number such as \"1,234\" may mark decimals or \
         thousands; give --decimal comma, or save it without thousands separators"
    );

    let above = head.first_row.checked_sub(1).filter(|&at| comment(&lines[at]).is_none());
    let words = above.map(split).unwrap_or_default();
    let named_in_pairs = 2 * words.len() == head.width && !words.concat().contains([' ', '.']);
    let pairs = || rows.iter().flat_map(|row| row.chunks(2));
    ensure!(
        !(head.names.is_empty()
            && pairs().all(could_be_one_number)
            && (named_in_pairs || pairs().any(looks_like_a_fraction))),
        "the commas on line {line} may separate values or mark decimals; give --decimal point \
         if they separate whole numbers, {}",
        if head.width == 2 { "or else --decimal comma" } else { "or else save it with semicolons" }
    );
    Ok(())
}

fn could_be_one_number(pair: &[String]) -> bool {
    matches!(pair, [whole, fraction]
        if whole.replace(' ', "").parse::<i64>().is_ok() && fraction.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Nobody writes the whole numbers -0 and 05.
fn looks_like_a_fraction(pair: &[String]) -> bool {
    pair[0] == "-0" || (pair[1].len() > 1 && pair[1].starts_with('0'))
}
