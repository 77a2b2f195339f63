//! Reads inputs and writes outputs, either of which may be `-`.

use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use spvopt::limits::MAX_MODULE_BYTES;
use spvopt::source::{self, SourceOptions};
use tempfile::NamedTempFile;

use super::terminal::ignore_closed_pipe;

/// Nearly all shaders fit, so the file's size need not be asked for. What is not filled is never touched.
const FIRST_READ: usize = 256 << 10;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub fn input_name(path: &Path) -> Cow<'_, str> {
    if is_standard_stream(path) {
        "standard input".into()
    } else {
        path.to_string_lossy()
    }
}

/// Reads a module, or compiles one with the default options. An error names the file.
pub fn read_module(path: &Path) -> Result<Vec<u32>> {
    Input::read(path)?.module(&SourceOptions::default())
}

/// The contents of an input. Errors name the file.
pub struct Input<'a> {
    name: Cow<'a, str>,
    bytes: Vec<u8>,
}

impl<'a> Input<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let name = input_name(path);
        let bytes = read(path).with_context(|| name.to_string())?;
        Ok(Self { name, bytes })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The module that it holds, or that it compiles to.
    pub fn module(&self, options: &SourceOptions) -> Result<Vec<u32>> {
        Ok(source::load(Path::new(&*self.name), &self.bytes, options)?)
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if is_standard_stream(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::with_capacity(FIRST_READ);
    // One word past the limit is enough for the library to refuse it.
    source.take(MAX_MODULE_BYTES as u64 + 4).read_to_end(&mut bytes)?;
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// Writes the module that has been made of `input`, so that a file is either wholly new or as it was.
pub fn write_module(path: &Path, words: &[u32], input: &Input) -> Result<()> {
    let bytes = &spvopt::bytes_from_words(words);
    let written = if is_standard_stream(path) {
        ignore_closed_pipe(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
    } else {
        write_file(path, bytes, &input.bytes)
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// The same, for a file that is known not to be there. Looking for it takes a twentieth of the time of a small module.
pub fn write_new_module(path: &Path, words: &[u32]) -> Result<()> {
    create(path, &spvopt::bytes_from_words(words)).with_context(|| format!("cannot write {}", path.display()))
}

fn write_file(path: &Path, bytes: &[u8], input: &[u8]) -> io::Result<()> {
    let Ok(old) = fs::symlink_metadata(path) else {
        return create(path, bytes);
    };
    if old.is_file() {
        return replace(path, &old, bytes, input);
    }
    match fs::metadata(path) {
        // Renaming over a device or a pipe would destroy it.
        Ok(target) if !target.is_file() => fs::write(path, bytes),
        // A loop of links ends here, which bounds the recursion.
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => write_file(&folder_of(path).join(fs::read_link(path)?), bytes, input),
    }
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_beside(path, bytes)?.persist(path)?;
    Ok(())
}

fn replace(path: &Path, old: &Metadata, bytes: &[u8], input: &[u8]) -> io::Result<()> {
    let holds = |contents: &[u8]| old.len() == contents.len() as u64 && fs::read(path).is_ok_and(|old| old == contents);
    // A file that keeps its time lets a build system skip what depends on it.
    if holds(bytes) {
        return Ok(());
    }
    let new = write_beside(path, bytes)?;
    new.as_file().set_permissions(old.permissions())?;
    // After a power cut, a rename can be on the disk while the data is not. Any other output can be made again.
    // Going by the contents also finds an input that has come by way of a link or of standard input.
    if holds(input) {
        new.as_file().sync_all()?;
    }
    new.persist(path)?;
    Ok(())
}

/// Writes a temporary file in the folder of `path`. That is mostly there, and is made only if it turns out not to be.
fn write_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = folder_of(path);
    // tempfile's own way of creating a file would hide it from other users.
    let open = || {
        tempfile::Builder::new()
            .prefix(".spvopt-")
            .make_in(folder, |name| File::create_new(name))
    };
    let mut file = open().or_else(|_| fs::create_dir_all(folder).and_then(|()| open()))?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
