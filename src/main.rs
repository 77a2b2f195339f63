use std::path::Path;
fn one(i: &Path, o: &Path) -> bool {
    let b = std::fs::read(i).unwrap();
    let r = std::panic::catch_unwind(|| {
        spvopt::words_from_bytes(&b).and_then(|w| spvopt::optimize(&w, &Default::default()))
    });
    match r {
        Ok(Ok(r)) => {
            if let Some(w) = r.warning {
                eprintln!("{}: warning {w}", i.display())
            }
            std::fs::write(o, r.words.iter().flat_map(|w| w.to_le_bytes()).collect::<Vec<u8>>()).unwrap();
            true
        }
        Ok(Err(e)) => {
            eprintln!("{}: {e}", i.display());
            false
        }
        Err(_) => {
            eprintln!("{}: PANIC", i.display());
            false
        }
    }
}
fn main() {
    let mut a: Vec<String> = std::env::args().skip(1).collect();
    if a[0] == "-j" {
        a.drain(..2);
    }
    let (i, o) = (Path::new(&a[0]), Path::new(&a[2]));
    let mut ok = true;
    if i.is_dir() {
        std::fs::create_dir_all(o).unwrap();
        for e in std::fs::read_dir(i).unwrap() {
            let e = e.unwrap();
            ok &= one(&e.path(), &o.join(e.file_name()));
        }
    } else {
        ok = one(i, o)
    }
    std::process::exit(!ok as i32)
}
