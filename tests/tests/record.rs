//! Records a release's stored runs. See `tests/fixtures/stored/README.md`.

fn main() -> Result<(), &'static str> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [programs, release] = &arguments[..] else {
        return Err("give the absolute path of the folder with the release's commands, and its version");
    };
    workhorse_tests::stored::record(programs.as_ref(), release);
    Ok(())
}
