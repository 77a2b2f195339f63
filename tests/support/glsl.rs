//! Compiles GLSL through `glsl_server.c`, which stays alive from one shader to the next.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use super::tools;

/// The servers that no test is using. Each ends when its input closes, with this process.
static IDLE: Mutex<Vec<Child>> = Mutex::new(Vec::new());

/// Gives what `glslang -V --target-env ENV` would, or its complaint.
pub fn compile(stage: &str, env: &str, source: &str) -> Result<Vec<u32>, String> {
    let idle = IDLE.lock().unwrap().pop();
    let mut server = idle.unwrap_or_else(start);
    let minor = env.strip_prefix("vulkan1.").unwrap();
    let request = format!("{stage} {minor} {}\n{source}", source.len());
    server.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();

    let (mut answer, mut head) = (BufReader::new(server.stdout.as_mut().unwrap()), String::new());
    answer.read_line(&mut head).unwrap();
    let (status, length) = head.trim_end().split_once(' ').expect("glslang has crashed");
    let mut bytes = vec![0; length.parse().unwrap()];
    answer.read_exact(&mut bytes).unwrap();
    IDLE.lock().unwrap().push(server);
    match status {
        "ok" => Ok(spvopt::words_from_bytes(&bytes).unwrap()),
        _ => Err(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

fn start() -> Child {
    let mut command = Command::new(tools::prefix().join("bin/glsl-server"));
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    started.unwrap_or_else(|error| panic!("cannot run glsl-server, which scripts/test builds: {error}"))
}
