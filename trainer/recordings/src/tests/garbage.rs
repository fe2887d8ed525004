use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::binary::{gzip, npy, wav};
use super::containers::{cbor, mat};
use super::*;

const PIECES: [&[u8]; 18] = [
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\"",
    b":",
    b"-",
    b"0",
    b"1e308",
    b"nan",
    b"#",
    b"\xff\xff",
    b"\xc2\xb5",
    b"99999999999",
    b"time",
    b"\0",
];

#[test]
fn damaged_files_give_rows_of_the_stated_shape_or_an_error() {
    let samples = [
        b"title\ntime,x,y\n0,1.5,2\n0.1,2,3\n0.2,4,5\n0.3,1,1\n".to_vec(),
        b"date;x;label\n31.01.2024 23:59:59,5;1,5;0\n01.02.2024 00:00:01+01:00;2;1\n".to_vec(),
        b"12:00:00.000 -> x:1,y:2\r\n12:00:00.010 -> x:3,y:4\r\n".to_vec(),
        b"[01/02/24 10:00:00] a: x=(1, 0x2F) y: 3 g\nPort 0: z=4\n".repeat(4),
        b"{\"t\":1,\"x\":[1,2],\"s\":\"on\"}\n".repeat(3),
        b"1 2 3 4\n5 6 7 8\n".to_vec(),
        b",0,1\n0,1,05\n1,2,5\n".to_vec(),
        br#"{"payload":{"interval_ms":10,"sensors":[{"name":"x"}],"values":[1,[2]]}}"#.to_vec(),
        vec![0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 2, 1, 2, 3, 4],
        npy("<i2", "True", "(2, 2)", &[1; 8]),
        wav(8, &[1; 8]),
        mat(&[("x", [2, 1], &[1.0, 2.0]), ("fs", [1, 1], &[10.0])]),
        cbor(),
        b"time,tag,value\n0,x,1\n0,y,2\n0.1,x,3\n0.1,y,4\n0.2,x,5\n".to_vec(),
        b";Sample rate, 10\nyear,month,day,x\n,,,g\n2024,1,1,1 000\n2024,1,2,3\n".to_vec(),
        gzip(b"x,y\n1,2\n"),
    ];
    let flags = ["", "", "", "--axes 2", "--label 3", "--time 1", "--rate 10", "--decimal comma"];
    let wanted =
        [None, None, Some(Wanted { rate_hz: Some(10.0), window: Some(2), ..named("x,y") })];
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let mut accepted = 0;
    for _ in 0..10_000 {
        let mut bytes = samples.choose(&mut random).unwrap().clone();
        for _ in 0..random.random_range(1..5) {
            let start = random.random_range(0..=bytes.len());
            let end = bytes.len().min(start + random.random_range(0..4));
            let noise = [random.random()];
            let piece =
                if random.random() { PIECES.choose(&mut random).unwrap() } else { &noise[..] };
            bytes.splice(start..end, piece.iter().copied());
        }
        let wanted = wanted.choose(&mut random).unwrap().as_ref();
        if let Ok(Contents { layout, rows, .. }) =
            try_read(&bytes, flags.choose(&mut random).unwrap(), wanted)
        {
            accepted += 1;
            assert!(layout.count > 0 && wanted.is_none_or(|wanted| wanted.count == layout.count));
            assert!(layout.rate_hz.is_none_or(|hz| hz.is_normal() && hz > 0.0), "{bytes:?}");
            assert!(rows.iter().all(|row| row.len() == layout.count), "{bytes:?}");
            assert!(!rows.concat().iter().any(|value| value.is_infinite()), "{bytes:?}");
        }
    }
    assert!(accepted > 1_000, "only {accepted} files got as far as their rows");
}
