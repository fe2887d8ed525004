//! Compiles a misfit model into firmware, with only the code that it runs.

use std::error::Error;
use std::fs;
use std::path::Path;

use misfit_core::migrate::Upgrade;
use misfit_core::{Model, plan};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::LitStr;

/// The `misfit_core::Model<'static>` in a file, which is checked while the firmware is built. So the
/// firmware links no parser, and no front end, table or search that this model does not use.
///
/// The path is relative to the current file, as with [`include_bytes!`]. A file of an earlier
/// release is upgraded, and a damaged one is a compile error.
#[proc_macro]
pub fn model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let name = syn::parse_macro_input!(input as LitStr);
    let source = name.span().unwrap().local_file().unwrap_or_default();
    let path = source.parent().unwrap_or(Path::new("")).join(name.value());
    let model = expand(&path).unwrap_or_else(|error| {
        syn::Error::new(name.span(), format!("{}: {error}", path.display())).into_compile_error()
    });
    quote!({
        // It makes Cargo build again when the file changes.
        const _: &[u8] = include_bytes!(#name);
        #model
    })
    .into()
}

fn expand(path: &Path) -> Result<TokenStream, Box<dyn Error>> {
    let mut file = fs::read(path)?;
    if matches!(Model::parse(&file), Err(misfit_core::Error::OldVersion)) {
        let old = std::mem::take(&mut file);
        Upgrade::of(&old)?.write(&mut |piece| file.extend(piece));
    }
    let (mut words, mut kernels) = (Vec::new(), Vec::new());
    plan::resolve(&file, &mut |word| words.push(word), &mut |name| {
        kernels.push(format_ident!("{name}"));
    })?;
    let (head, steps) = words.split_at(plan::HEAD_WORDS);
    let steps = steps.chunks(plan::STEP_WORDS).map(|step| quote!([#(#step),*]));
    let (file, fingerprint) = (Literal::byte_string(&file), plan::FINGERPRINT);
    Ok(quote! {
        const _: () = assert!(
            ::misfit_core::plan::FINGERPRINT == #fingerprint,
            "misfit-core and misfit-embed must be of one version",
        );
        static FILE: &::misfit_core::plan::Aligned<[u8]> = &::misfit_core::plan::Aligned(*#file);
        ::misfit_core::plan::Plan { file: &FILE.0, head: &[#(#head),*], steps: &[#(#steps),*] }
            .load(|_kernels| { #(::misfit_core::plan::link::#kernels(_kernels);)* })
    })
}
