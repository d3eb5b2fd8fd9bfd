//! The wheel: the archive's files, in the form that `uv` and `pipx` install. It holds no Python code.
//!
//! Maturin packs the binaries of one cargo package, and our commands are five. So Python's own `wheel pack` makes it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::prefix::{DOCS, Prefix, output_folder};
use crate::shell::{self, Run};
use crate::tools;

/// The package's name. `workhorse-agent` and `workhorse-workflows` are the Python tool's.
pub(crate) const PACKAGE: &str = "workhorse-rs";

/// Gives the wheel's path.
pub(crate) fn write(prefix: &Prefix) -> Result<PathBuf> {
    let version = format!("{}{}", env!("CARGO_PKG_VERSION"), if prefix.dev { ".dev0" } else { "" });
    let stem = format!("{}-{version}", PACKAGE.replace('-', "_"));
    let tag = format!("py3-none-{}", platform(&prefix.host, || glibc_names(&prefix.join("bin")))?);

    let unpacked = tempfile::tempdir_in(output_folder())?;
    let [data, info] = ["data", "dist-info"].map(|kind| unpacked.path().join(format!("{stem}.{kind}")));
    fs_err::create_dir_all(data.join("data"))?;
    for (from, to) in [("bin", "scripts"), ("share", "data/share")] {
        shell::command("cp").arg("-R").arg(prefix.join(from)).arg(data.join(to)).run()?;
    }
    let licences = copy_licences(&prefix.join(DOCS), &info.join("licenses"))?;
    shell::write(&info.join("METADATA"), &metadata(&version, &licences))?;
    let format = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    shell::write(&info.join("WHEEL"), &format)?;

    let mut pack = shell::command(tools::WHEEL.install()?);
    pack.arg("pack").arg(unpacked.path()).arg("--dest-dir").arg(output_folder()).read()?;
    let wheel = output_folder().join(format!("{stem}-{tag}.whl"));
    super::write_checksum(&wheel)?;
    Ok(wheel)
}

/// Gives their names.
fn copy_licences(from: &Path, to: &Path) -> Result<Vec<String>> {
    let files = fs_err::read_dir(from)?.flatten().map(|file| file.file_name().to_string_lossy().into_owned());
    let mut names: Vec<_> = files.filter(|name| name.contains("LICENSE")).collect();
    names.sort();
    fs_err::create_dir_all(to)?;
    for name in &names {
        fs_err::copy(from.join(name), to.join(name))?;
    }
    Ok(names)
}

fn metadata(version: &str, licences: &[String]) -> String {
    format!(
        "Metadata-Version: 2.4\n\
         Name: {PACKAGE}\n\
         Version: {version}\n\
         Summary: Runs coding agents unattended\n\
         License-File: {}\n",
        licences.join("\nLicense-File: ")
    )
}

/// The wheel's platform tag. Installers refuse a wheel whose tag asks for a newer system than theirs.
fn platform(host: &str, glibc_names: impl FnOnce() -> Result<String>) -> Result<String> {
    Ok(match host.split_once('-') {
        Some((processor, "apple-darwin")) => {
            let oldest = env!("MACOSX_DEPLOYMENT_TARGET").replace('.', "_");
            format!("macosx_{oldest}_{}", processor.replace("aarch64", "arm64"))
        }
        Some((processor, "unknown-linux-gnu")) => {
            let names = glibc_names()?;
            let minors = names.lines().filter_map(|name| name.strip_prefix("GLIBC_2.")?.parse::<u32>().ok());
            let newest = minors.max().context("the commands name no version of glibc")?;
            format!("manylinux_2_{newest}_{processor}")
        }
        _ => bail!(
            "no wheel tag is known for {host}\nhint: use the archive, or add one in xtask/src/dist/wheel.rs"
        ),
    })
}

/// The versions of glibc that the programs in a folder ask the loader for, one to a line.
fn glibc_names(folder: &Path) -> Result<String> {
    shell::command("grep").env("LC_ALL", "C").args(["-rahoE", r"GLIBC_2\.[0-9]+"]).arg(folder).read()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linux_tag_has_the_newest_glibc_that_is_asked_for() {
        let names = || Ok("GLIBC_2.9\nGLIBC_2.34\nGLIBC_2.4\n".into());
        assert_eq!(platform("aarch64-unknown-linux-gnu", names).unwrap(), "manylinux_2_34_aarch64");
    }

    #[test]
    fn a_macos_tag_has_apples_name_for_the_processor() {
        assert_eq!(platform("aarch64-apple-darwin", || Ok(String::new())).unwrap(), "macosx_11_0_arm64");
    }

    #[test]
    fn an_unknown_system_gets_no_tag() {
        let refusal = platform("x86_64-unknown-freebsd", || Ok(String::new())).unwrap_err();
        assert!(refusal.to_string().contains("no wheel tag is known for x86_64-unknown-freebsd"));
    }
}
