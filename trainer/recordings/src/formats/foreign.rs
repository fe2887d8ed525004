//! Formats that are not read, known by their first bytes so that a refusal can name them.

const AS_CSV: &str = "export it as CSV";
const AS_WAV: &str = "convert it to WAV";
const UNPACK: &str = "unpack it first";

/// How each begins, what it is, and the way out.
const FORMATS: [(&[u8], &str, &str); 23] = [
    (b"PAR1\x15", "a Parquet file", "save it as CSV, with `pandas.read_parquet(…).to_csv(…)`"),
    (b"ARROW1\0", "an Arrow file", "save it as CSV, with `pandas.read_feather(…).to_csv(…)`"),
    (b"TDSm", "a LabVIEW TDMS file", "export it as CSV, from LabVIEW or with npTDMS"),
    (b"\x89HDF", "an HDF5 file", "save one of its arrays with h5py and `numpy.save`"),
    (b"MATLAB 7.3 MAT", "a MATLAB 7.3 file, which is HDF5", "save it again with `-v7`"),
    (b"CDF\x01", "a NetCDF file", AS_CSV),
    (b"MDF     ", "an ASAM MDF file", AS_CSV),
    (b"SQLite format", "an SQLite database", AS_CSV),
    (b"\x80\x04\x95", "a Python pickle", AS_CSV),
    (b"\x80\x05\x95", "a Python pickle", AS_CSV),
    (
        b"version https://git-lfs",
        "a Git LFS pointer, and not the data",
        "fetch that with `git lfs pull`",
    ),
    (b"<!DOCTYPE html", "a web page, and not the data", "download the raw file"),
    (b"fLaC", "FLAC sound", AS_WAV),
    (b"OggS", "Ogg sound", AS_WAV),
    (b"ID3\x03", "MP3 sound", AS_WAV),
    (b"ID3\x04", "MP3 sound", AS_WAV),
    (b"\x28\xb5\x2f\xfd", "compressed with Zstandard", UNPACK),
    (b"\xfd7zXZ", "compressed with xz", UNPACK),
    (b"BZh91AY", "compressed with bzip2", UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1a", "a RAR archive", UNPACK),
    (b"%PDF-", "a PDF document", "give the readings as CSV"),
    (b"\x89PNG", "a picture", "give the readings as CSV, or images as a NumPy array"),
];

/// How many bytes it takes to tell whether a file that begins with `start` is one of these.
pub fn bytes_needed(start: &[u8]) -> usize {
    let begins_so = FORMATS.iter().filter(|(magic, ..)| magic.starts_with(start));
    begins_so.map(|(magic, ..)| magic.len()).max().unwrap_or(0)
}

/// Why a file that begins with `start` cannot be read, if it is one of these.
pub fn refusal(start: &[u8]) -> Option<String> {
    let (_, what, way_out) = FORMATS.iter().find(|(magic, ..)| start.starts_with(magic))?;
    Some(format!("it is {what}; {way_out}"))
}

pub const UNIVERSAL_FILE: &str = "it is a Universal File (UFF), whose lines are no samples; export it as CSV, or convert it with pyuff";

/// Such a file begins with a line `-1`, the number of a kind of data set, and soon a line of text.
pub fn is_universal_file(top: &[Vec<u8>]) -> bool {
    let mut lines = top.iter().map(|line| line.trim_ascii()).skip_while(|line| line.is_empty());
    let is_text = |line: &[u8]| {
        line.array_windows().any(|it: &[u8; 4]| it.iter().all(u8::is_ascii_alphabetic))
    };
    lines.next() == Some(b"-1")
        && lines.next().is_some_and(|kind| matches!(kind, [b'1'..=b'9', b'0'..=b'9', ..]))
        && lines.take(12).any(is_text)
}
