//! Decides which modules are read, and where each is written.

mod conflicts;
mod walk;

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Result, bail};
use spvopt::source::{Language, output_path};

use super::files::{Input, input_name, is_standard_stream};
use super::misuse;

/// One module to optimize.
pub struct Job {
    pub input: PathBuf,
    /// `None` if only reports are wanted.
    pub output: Option<PathBuf>,
    /// Why it cannot be done, if that is known already.
    pub fault: Option<String>,
}

impl Job {
    fn new(input: PathBuf, output: Option<PathBuf>) -> Self {
        Self {
            input,
            output,
            fault: None,
        }
    }

    /// Reads the input, unless the job is known to fail. An error names the file.
    pub fn read(&self) -> Result<Input<'_>> {
        if let Some(fault) = &self.fault {
            bail!("{}: {fault}", input_name(&self.input));
        }
        Input::read(&self.input)
    }

    pub fn is_source(&self) -> bool {
        names_source(&self.input)
    }
}

pub struct Plan {
    pub jobs: Vec<Job>,
    /// Whether a folder or several inputs were named.
    pub is_batch: bool,
}

pub fn plan(inputs: &[PathBuf], output: Option<&Path>) -> Result<Plan> {
    let standard_input = [PathBuf::from("-")];
    let inputs = if inputs.is_empty() { &standard_input } else { inputs };
    let reads_stream = inputs.iter().any(|input| is_standard_stream(input));
    let writes_stream = output.is_some_and(is_standard_stream);
    let is_batch = inputs.len() > 1 || (!reads_stream && inputs[0].is_dir());
    let into_folder = !writes_stream && (is_batch || output.is_some_and(names_folder));
    if reads_stream && io::stdin().is_terminal() {
        misuse("name an input, or pipe a module in");
    }
    if writes_stream && io::stdout().is_terminal() {
        misuse("a binary is not written to a terminal: redirect it, or name a file with -o");
    }
    if (reads_stream && into_folder) || (writes_stream && is_batch) {
        misuse("`-` stands for one module, and cannot be used with folders or several inputs");
    }
    let jobs = if into_folder {
        jobs_into_folder(inputs, output)?
    } else {
        vec![job_into_file(&inputs[0], output)]
    };
    Ok(Plan { jobs, is_batch })
}

fn job_into_file(input: &Path, output: Option<&Path>) -> Job {
    if let Some(source) = output.filter(|output| holds_source(output)) {
        let source = source.display();
        misuse(format!("{source} holds source text, which the output would replace"));
    }
    Job::new(input.to_owned(), output.map(Path::to_owned))
}

fn jobs_into_folder(inputs: &[PathBuf], folder: Option<&Path>) -> Result<Vec<Job>> {
    if let Some(file) = folder.filter(|folder| folder.is_file()) {
        let file = file.display();
        misuse(format!(
            "several modules need a folder for output, and {file} is a file"
        ));
    }
    let mut jobs = Vec::new();
    for input in inputs {
        if input.is_dir() {
            jobs.append(&mut walk::jobs_under(input, folder)?);
        } else {
            let name = output_path(input.file_name().unwrap_or_default().as_ref());
            jobs.push(Job::new(input.clone(), folder.map(|folder| folder.join(name))));
        }
    }
    conflicts::resolve(&mut jobs, folder.is_some_and(Path::exists));
    Ok(jobs)
}

fn names_source(path: &Path) -> bool {
    matches!(Language::of(path), Some(Language::Wgsl | Language::Glsl))
}

fn holds_source(path: &Path) -> bool {
    names_source(path)
        && path.is_file()
        && fs::read(path).is_ok_and(|bytes| !bytes.is_empty() && spvopt::words_from_bytes(&bytes).is_err())
}

/// `build/` and `build/.` are folders even before they exist.
fn names_folder(path: &Path) -> bool {
    matches!(
        path.to_string_lossy().rsplit(is_separator).next(),
        Some("" | "." | "..")
    ) || path.is_dir()
}
