//! A network's file as a C array, which is how examples for TFLite Micro are published.

/// The bytes of the longest array of numbers in C source, if `text` has one.
pub fn bytes(text: &[u8]) -> Option<Vec<u8>> {
    let code = without_comments(&String::from_utf8_lossy(text));
    let lists = code.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let array = |list: &str| {
        let numbers = list.split(|c: char| c == ',' || c == '\\' || c.is_whitespace());
        numbers.filter(|number| !number.is_empty()).map(byte).collect::<Option<Vec<u8>>>()
    };
    lists.filter_map(array).max_by_key(Vec::len).filter(|bytes| !bytes.is_empty())
}

fn byte(number: &str) -> Option<u8> {
    match number.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => number.parse().ok().or_else(|| number.parse().ok().map(i8::cast_unsigned)),
    }
}

fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some((before, after)) = text.split_once('/') {
        let end = match after.chars().next() {
            Some('/') => "\n",
            Some('*') => "*/",
            _ => "",
        };
        code.extend([before, " "]);
        text = after.split_once(end).map_or("", |(_, rest)| rest);
    }
    code + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_array_is_read_past_comments_and_other_braces() {
        let source = "/* {1, 2, 3, 4, 5} */\r\nextern \"C\" {\nconst int shape[] = {1, 4};\n\
                      alignas(8) const unsigned char model[] = { // 0x00,\n 0x1c, 0XfF,\r\n 7, -1, };\n}";
        assert_eq!(bytes(source.as_bytes()).unwrap(), [0x1c, 0xff, 7, 0xff]);
        assert_eq!(bytes(b"1,2\n3,4\n"), None);
    }
}
