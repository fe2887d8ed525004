//! MATLAB files of versions 5 to 7. The numeric arrays that are as long as the largest become the
//! columns of one table, and a single number such as `fs` may give the rate.
//!
//! A file is a series of elements: a type, a length and that many bytes. An array is an element of
//! elements: its class, shape and name, and then its numbers, or its fields or cells as further arrays.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use flate2::read::ZlibDecoder;

use super::packed::{Encoding, Kind, unsigned};
use super::{Input, Opened, Request, check_width, held, noted_rate};
use crate::limits;
use crate::read_log::ReadLog;
use crate::table::{Cell, Header, RecordReader};

const HEADER_BYTES: usize = 128;
const DAMAGED: &str = "it is damaged or cut short; save or copy it again";
const DEEPEST: usize = 16;

// The types of element, and the classes of array, by their numbers in MathWorks' "MAT-File Format".
const ARRAY: u64 = 14;
const COMPRESSED: u64 = 15;
const CELL: u64 = 1;
const STRUCT: u64 = 2;
const TEXT: u64 = 4;
const NUMERIC: std::ops::RangeInclusive<u64> = 6..=15;
const IS_COMPLEX: u64 = 0x800;

/// A real matrix, stored column by column. A vector is one column, whichever way it was stored.
struct Matrix {
    name: String,
    rows: usize,
    columns: usize,
    encoding: Encoding,
    bytes: Vec<u8>,
}

impl Matrix {
    fn get(&self, row: usize, column: usize) -> f64 {
        let size = self.encoding.size;
        self.encoding.decode(&self.bytes[(column * self.rows + row) * size..][..size])
    }
}

#[derive(Default)]
struct Variables {
    big_endian: bool,
    matrices: Vec<Matrix>,
    /// The names of those that hold numbers in another form.
    unread: Vec<String>,
}

pub fn open(input: Input, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let Variables { matrices, mut unread, .. } = Variables::of(&held(input)?)?;
    let (scalars, arrays): (Vec<_>, Vec<_>) =
        matrices.into_iter().partition(|it| it.rows * it.columns == 1);
    let rows = arrays.iter().max_by_key(|it| it.rows * it.columns).map(|it| it.rows);
    let rows =
        rows.context("it holds no array of real numbers; save the readings as a plain matrix")?;
    let (read, others): (Vec<_>, Vec<_>) = arrays.into_iter().partition(|it| it.rows == rows);
    unread.extend(others.into_iter().map(|it| it.name));
    log.other_tables(&Vec::from_iter(read.iter().map(|it| &it.name)), &unread);
    let width = check_width(read.iter().map(|it| it.columns as u64).sum())?;

    // A struct that holds everything is often named after its file, so only its fields name channels.
    let outer = read[0].name.split_inclusive('.').next().filter(|outer| outer.ends_with('.'));
    let outer =
        outer.filter(|outer| read.iter().all(|it| it.name.starts_with(outer))).unwrap_or("");
    let own = Vec::from_iter(read.iter().map(|it| &it.name[outer.len()..]));
    let asked = request.wanted.iter().flat_map(|it| &it.names).chain(&request.options.columns);
    let asked = Vec::from_iter(asked.map(String::as_str).filter(|asked| !own.contains(asked)));
    let mut names = Vec::new();
    for (matrix, &name) in read.iter().zip(&own) {
        let alike = asked.iter().find(|asked| without_number(asked) == without_number(name));
        match matrix.columns {
            1 => names.push(alike.unwrap_or(&name).to_string()),
            // A lone matrix is matched by position, like any other array.
            _ if read.len() == 1 => {}
            count => names.extend((1..=count).map(|column| format!("{name} {column}"))),
        }
    }
    let noted_rate_hz = scalars.iter().find_map(|it| {
        noted_rate::find(&format!("{} {}", it.name.rsplit('.').next()?, it.get(0, 0)), b'.')
    });
    let header = Header { width, names, noted_rate_hz, ..Header::default() };
    Ok((header, Box::new(Columns { matrices: read, rows_read: 0 })))
}

/// MATLAB puts an `X` before a name that starts with a digit, so recording 97 of a bearing holds
/// `X097_DE_time` and the next one `X098_DE_time`. They are the same channel.
fn without_number(name: &str) -> &str {
    let rest =
        name.strip_prefix('X').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    rest.filter(|rest| rest.starts_with('_')).unwrap_or(name)
}

impl Variables {
    fn of(file: &[u8]) -> Result<Self> {
        let (header, mut rest) = file.split_at_checked(HEADER_BYTES).context(DAMAGED)?;
        let mut variables = Self { big_endian: !header.ends_with(b"IM"), ..Self::default() };
        let (mut elements, mut total) = (Vec::new(), 0);
        while rest.len() >= 8 {
            let (kind, body) = variables.element(&mut rest)?;
            ensure!([ARRAY, COMPRESSED].contains(&kind), DAMAGED);
            // A compressed array states its own length in its first bytes.
            let mut tag = [0; 8];
            let length = if kind == ARRAY {
                body.len() as u64
            } else {
                ZlibDecoder::new(body).read_exact(&mut tag).context(DAMAGED)?;
                unsigned(&tag[4..], variables.big_endian)
            };
            total += length;
            elements.push((kind, body, length));
        }
        ensure!(
            total <= limits::HELD_BYTES,
            "it expands to {} MiB, over the limit of {}; save fewer readings in each file",
            total >> 20,
            limits::HELD_BYTES >> 20
        );
        for (kind, body, length) in elements {
            let mut expanded = Vec::new();
            if kind == COMPRESSED {
                // Only a read past the end makes zlib verify its checksum.
                ZlibDecoder::new(body)
                    .take(8 + length + 1)
                    .read_to_end(&mut expanded)
                    .context(DAMAGED)?;
            }
            variables.add(expanded.get(8..).unwrap_or(body), "", 0)?;
        }
        Ok(variables)
    }

    /// Takes the next element off `bytes`: its type and its body.
    fn element<'a>(&self, bytes: &mut &'a [u8]) -> Result<(u64, &'a [u8])> {
        let mut take = |count: usize| bytes.split_off(..count).context(DAMAGED);
        let first = unsigned(take(4)?, self.big_endian);
        // Up to four bytes fit in the tag itself, whose upper half is then their count.
        if let length @ 1..=4 = (first >> 16) as usize {
            return Ok((first & 0xffff, &take(4)?[..length]));
        }
        let length = unsigned(take(4)?, self.big_endian) as usize;
        let body = take(length)?;
        let padding = if first == COMPRESSED { 0 } else { length.next_multiple_of(8) - length };
        *bytes = bytes.get(padding..).unwrap_or_default();
        Ok((first, body))
    }

    fn words(&self, bytes: &mut &[u8]) -> Result<Vec<u64>> {
        let (_, body) = self.element(bytes)?;
        Ok(body.chunks_exact(4).take(DEEPEST).map(|word| unsigned(word, self.big_endian)).collect())
    }

    /// Adds the array in `body`, and those within it. A field or a cell has its `path` for a name.
    fn add(&mut self, mut body: &[u8], path: &str, depth: usize) -> Result<()> {
        if body.is_empty() {
            return Ok(());
        }
        let found = self.matrices.len() + self.unread.len();
        ensure!(
            found < limits::COLUMNS && depth < DEEPEST,
            "it holds too many arrays; save only the readings"
        );
        let flags = *self.words(&mut body)?.first().context(DAMAGED)?;
        let shape = self.words(&mut body)?;
        let count = shape.iter().fold(1, |count: u64, &side| count.saturating_mul(side));
        let name = path.to_owned() + &text(self.element(&mut body)?.1);
        let sides =
            Vec::from_iter(shape.iter().filter(|&&side| side != 1).map(|&side| side as usize));
        let numbered =
            |index: u64| if count == 1 { name.clone() } else { format!("{name}({})", index + 1) };
        match flags & 0xff {
            TEXT => {}
            _ if count == 0 => {}
            CELL => {
                for index in 0..count {
                    let (_, cell) = self.element(&mut body)?;
                    self.add(cell, &numbered(index), depth + 1)?;
                }
            }
            STRUCT => {
                let name_length =
                    self.words(&mut body)?.first().map_or(0, |&it| it as usize).max(1);
                let (_, fields) = self.element(&mut body)?;
                for index in (0..count).take_while(|_| !fields.is_empty()) {
                    for field in fields.chunks(name_length) {
                        let (_, array) = self.element(&mut body)?;
                        self.add(
                            array,
                            &format!("{}.{}", numbered(index), text(field)),
                            depth + 1,
                        )?;
                    }
                }
            }
            class if NUMERIC.contains(&class) && flags & IS_COMPLEX == 0 && sides.len() <= 2 => {
                // Numbers are stored in the smallest type that holds them, whatever their class.
                let (stored_as, bytes) = self.element(&mut body)?;
                let encoding = encoding(stored_as, self.big_endian).context(DAMAGED)?;
                ensure!(
                    count.checked_mul(encoding.size as u64) == Some(bytes.len() as u64),
                    DAMAGED
                );
                let [rows, columns] = [0, 1].map(|axis| sides.get(axis).copied().unwrap_or(1));
                self.matrices.push(Matrix { name, rows, columns, encoding, bytes: bytes.to_vec() });
            }
            // The nameless array at the end of some files is MATLAB's own record of their objects.
            _ => self.unread.extend((!name.is_empty()).then_some(name)),
        }
        Ok(())
    }
}

fn encoding(stored_as: u64, big_endian: bool) -> Option<Encoding> {
    let whole = if stored_as % 2 == 1 { Kind::Signed } else { Kind::Unsigned };
    let (kind, size) = match stored_as {
        1 | 2 => (whole, 1),
        3 | 4 => (whole, 2),
        5 | 6 => (whole, 4),
        7 => (Kind::Float, 4),
        9 => (Kind::Float, 8),
        12 => (Kind::Signed, 8),
        13 => (Kind::Unsigned, 8),
        _ => return None,
    };
    Some(Encoding { kind, size, big_endian })
}

/// A name, which MATLAB keeps to 63 letters and pads with zeros.
fn text(bytes: &[u8]) -> String {
    let letters = bytes.iter().take(63).take_while(|&&byte| byte != 0);
    letters.map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '_' }).collect()
}

struct Columns {
    matrices: Vec<Matrix>,
    rows_read: usize,
}

impl RecordReader for Columns {
    fn read(&mut self, cells: &mut [Cell], _: &mut ReadLog) -> Result<Option<u64>> {
        let row = self.rows_read;
        if row == self.matrices[0].rows {
            return Ok(None);
        }
        let values = self
            .matrices
            .iter()
            .flat_map(|it| (0..it.columns).map(move |column| it.get(row, column)));
        cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = Cell::number(value));
        self.rows_read += 1;
        Ok(Some(self.rows_read as u64))
    }
}
