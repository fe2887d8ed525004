//! What is left of a source file without its comments, layout and tests.

use anyhow::{Result, anyhow};
use proc_macro2::TokenTree::{Group, Ident, Punct};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// The part of a file that can reach a binary, or `None` if no part can.
pub fn of(name: &str, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    if name.split('/').any(|part| part == "tests" || part == "tests.rs") {
        return Ok(None);
    }
    // A checkout on Windows has other line ends.
    let text = str::from_utf8(bytes).map(|text| text.replace("\r\n", "\n"));
    let code = match (name.rsplit('.').next(), text) {
        (Some("md"), _) => return Ok(None),
        (Some("rs"), Ok(text)) => rust(text.parse().map_err(|error| anyhow!("{error}"))?),
        (Some("toml"), Ok(text)) => cargo_settings(&text),
        (Some("x"), Ok(text)) => linker_script(&text),
        (_, Ok(text)) => text,
        (_, Err(_)) => return Ok(Some(bytes.to_vec())),
    };
    Ok(Some(code.into_bytes()))
}

/// The tokens with one space between them. The lexer has already dropped plain comments.
fn rust(tokens: TokenStream) -> String {
    let is_comma = |token: &TokenTree| is(token, ',');
    let tokens = Vec::from_iter(tokens);
    let (mut code, mut rest) = (String::new(), &tokens[..]);
    while let [token, after @ ..] = rest {
        if let Some(after) = after_documentation(rest).or_else(|| after_test_module(rest)) {
            rest = after;
            continue;
        }
        match token {
            Group(group) => {
                let inside = rust(group.stream());
                // A comment makes rustfmt spread a list over lines, and end it with a comma. Only
                // in `(x,)` does that comma mean something.
                let is_one_tuple = group.delimiter() == Delimiter::Parenthesis
                    && group.stream().into_iter().filter(is_comma).count() == 1;
                let list = inside.strip_suffix(", ").filter(|_| !is_one_tuple).unwrap_or(&inside);
                code += &format!("{:?}({list}) ", group.delimiter());
            }
            // `&&` is not `& &`, but no operator ends in a comma.
            Punct(mark)
                if mark.spacing() == Spacing::Joint && !after.first().is_some_and(is_comma) =>
            {
                code.push(mark.as_char());
            }
            _ => code += &format!("{token} "),
        }
        rest = after;
    }
    code
}

/// The lexer turns `///` into `#[doc = "…"]`, and `//!` into `#![doc = "…"]`.
fn after_documentation(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (attribute, after) = attribute(tokens)?;
    attribute.starts_with("doc=").then_some(after)
}

/// Passes over `#[cfg(test)] mod name` and its body or semicolon.
fn after_test_module(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (attribute, after) = attribute(tokens)?;
    let is_for_tests = attribute == "cfg(test)" || attribute.starts_with("cfg(all(test,");
    match after {
        [Ident(keyword), _name, _body, after @ ..] if is_for_tests && keyword == "mod" => {
            Some(after)
        }
        _ => None,
    }
}

/// The text of the attribute that the tokens begin with, without spaces, and the tokens after it.
fn attribute(tokens: &[TokenTree]) -> Option<(String, &[TokenTree])> {
    let (hash, rest) = tokens.split_first()?;
    let rest = if is(rest.first()?, '!') { &rest[1..] } else { rest };
    match rest {
        [Group(group), after @ ..] if is(hash, '#') => {
            Some((group.stream().to_string().replace(' ', ""), after))
        }
        _ => None,
    }
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, Punct(found) if found.as_char() == mark)
}

/// The lines of a manifest or of cargo's configuration that bear on a build for a device.
fn cargo_settings(text: &str) -> String {
    // Dependencies are counted as cargo resolves them, and the others concern only the host.
    const LEFT_OUT: [&str; 6] = [
        "dependencies]",
        "[workspace]",
        "[workspace.lints",
        "[profile.dev]",
        "[profile.dev.",
        "[alias]",
    ];
    let (mut settings, mut counts) = (String::new(), true);
    for line in text.lines() {
        let is_outside_quotes = |&at: &usize| {
            ['"', '\''].iter().all(|&quote| line[..at].matches(quote).count().is_multiple_of(2))
        };
        let comment = line.match_indices('#').map(|(at, _)| at).find(is_outside_quotes);
        let line = line[..comment.unwrap_or(line.len())].trim();
        if line.starts_with('[') {
            counts = !LEFT_OUT.iter().any(|table| line.contains(table));
        }
        if counts && !line.is_empty() {
            settings += &format!("{line}\n");
        }
    }
    settings
}

fn linker_script(text: &str) -> String {
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some((before, comment)) = rest.split_once("/*") {
        // Without an end it is no comment, but a pattern such as `lib/*`.
        let Some((_, after)) = comment.split_once("*/") else { break };
        words.extend(before.split_whitespace());
        rest = after;
    }
    words.extend(rest.split_whitespace());
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(name: &str, a: &str, b: &str) -> bool {
        of(name, a.as_bytes()).unwrap() == of(name, b.as_bytes()).unwrap()
    }

    #[test]
    fn comments_layout_and_tests_do_not_count() {
        for (name, a, b) in [
            (
                "a.rs",
                "fn f() { g(1, 2) }",
                "//! A.\n\n/// F.\nfn f() {\n    /* G. */ g(1, 2) // H.\n}",
            ),
            (
                "a.rs",
                "f(a, b?); S { c }",
                "f(\n    a, // A.\n    b?,\n); S {\n    /// C.\n    c,\n}",
            ),
            ("a.rs", "fn f() {}", "fn f() {}\n#[cfg(test)]\nmod tests { fn g() {} }"),
            ("a.rs", "f(\"a\nb\")", "f(\"a\r\nb\")"),
            ("a.x", "RAM : ORIGIN = 0", "/* The\nmap. */\nRAM : /* At */ ORIGIN  =  0\n"),
            ("a.toml", "[features]\na = []", "# A.\n[features] # It's B.\n\na = []\n"),
            ("a.toml", "[profile.dev]\nlto = true", "[profile.dev]\nlto = false"),
        ] {
            assert!(is_same(name, a, b), "{b}");
        }
    }

    #[test]
    fn everything_else_does() {
        for (name, a, b) in [
            ("a.rs", "f(\"a // b\")", "f(\"a // c\")"),
            ("a.rs", "f(\"a b\")", "f(\"a  b\")"),
            ("a.rs", "a && b", "a & &b"),
            ("a.rs", "(a,)", "(a)"),
            ("a.rs", "(a, b)", "[a, b]"),
            ("a.rs", "#[inline] fn f() {}", "fn f() {}"),
            ("a.rs", "#[cfg(not(test))] mod m { 1 }", "#[cfg(not(test))] mod m { 2 }"),
            (
                "a.rs",
                "#[cfg(test)] mod m; const A: u8 = 1;",
                "#[cfg(test)] mod m; const A: u8 = 2;",
            ),
            ("a.x", "/* A. */ LENGTH = 1K /* B. */", "/* A. */ LENGTH = 2K /* B. */"),
            ("a.toml", "[env]\nA = \"#1\"", "[env]\nA = \"#2\""),
            (
                "a.toml",
                "[alias]\n[profile.device]\nlto = true",
                "[alias]\n[profile.device]\nlto = false",
            ),
        ] {
            assert!(!is_same(name, a, b), "{b}");
        }
    }
}
