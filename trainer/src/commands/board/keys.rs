//! `misfit keygen` and `misfit sign`. Keys are Ed25519 in PEM files, as OpenSSL reads and writes.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use ed25519_compact::{KeyPair, PublicKey, SecretKey, Signature};

use crate::model::ModelFile;
use crate::output::{Guard, Kind};

/// Make a key pair, so that a board obeys only its owner
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit keygen plant.key\n  misfit flash --key plant.key.pub")]
pub struct KeygenArgs {
    /// The file for the secret key. The public key goes into FILE.pub.
    file: PathBuf,
}

/// Sign a model for boards that were flashed with a key
///
/// A board refuses a model that was signed before its own. To go back to one, sign it again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit sign fan.misfit --key plant.key")]
pub struct SignArgs {
    /// The model file. Its signature goes into MODEL.sig, where `push` looks for it.
    model: PathBuf,
    /// The secret key from `misfit keygen`.
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    guard: Guard,
}

/// A `.sig` file: the signature, and the time that was signed with the model. That may be absent.
pub struct Signed {
    pub signature: [u8; Signature::BYTES],
    pub time: Vec<u8>,
}

impl Signed {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (&signature, time) = bytes.split_first_chunk()?;
        [0, size_of::<u64>()].contains(&time.len()).then(|| Self { signature, time: time.into() })
    }
}

const SIGNATURE: Kind =
    Kind { name: "a signature", could_write: &|start| Signed::parse(start).is_some() };
/// No key is ever replaced.
const NEW_KEY: Kind = Kind { name: "a new key", could_write: &|_| false };

pub fn keygen(args: &KeygenArgs) -> Result<()> {
    let (secret, public) = (&args.file, args.file.with_added_extension("pub"));
    for path in [secret, &public] {
        ensure!(!path.exists(), "{} exists and may be in use; choose another name", path.display());
    }
    let public_output = Guard::default().output::<&Path>(&public, NEW_KEY, [])?;
    let pair = KeyPair::generate();
    // A temporary file is readable by its owner alone, and stays so.
    let write_secret = || -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(secret.parent().unwrap_or(secret))?;
        file.write_all(pair.sk.to_pem().as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist_noclobber(secret).map(drop)?)
    };
    write_secret().with_context(|| format!("cannot write {}", secret.display()))?;
    public_output.write(pair.pk.to_pem().as_bytes())?;
    println!("Wrote {} (keep it secret) and {} (for `flash`).", secret.display(), public.display());
    Ok(())
}

pub fn sign(args: &SignArgs) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (key, path) = (read_secret(&args.key)?, signature_path(&args.model));
    let time = (UNIX_EPOCH.elapsed()?.as_millis() as u64).to_le_bytes();
    let signature = key.sign([file.bytes(), &time].concat(), None);
    args.guard
        .output(&path, SIGNATURE, [&args.model, &args.key])?
        .write(&[&signature[..], &time].concat())?;
    println!("Wrote {}.", path.display());
    Ok(())
}

pub fn signature_path(model: &Path) -> PathBuf {
    model.with_added_extension("sig")
}

pub fn read_secret(path: &Path) -> Result<SecretKey> {
    read(path, "a secret key; `misfit keygen` makes one", |bytes| {
        SecretKey::from_pem(str::from_utf8(bytes).ok()?).ok()
    })
}

pub fn read_public(path: &Path) -> Result<[u8; 32]> {
    read(path, "a public key; name the .pub file from `misfit keygen`", |bytes| {
        PublicKey::from_pem(str::from_utf8(bytes).ok()?).ok().map(|key| *key)
    })
}

pub fn read_signature(path: &Path) -> Result<Signed> {
    read(path, "a signature; `misfit sign` makes one", Signed::parse)
}

fn read<T>(path: &Path, what: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(&bytes).with_context(|| format!("{} is not {what}", path.display()))
}
