//! The packages that a manifest names.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::Value;
use workhorse_files::{json, without_bom, yaml};

/// Those that come from outside the repository. A manifest that cannot be parsed names none.
pub(super) fn named_in(path: &Path, text: &str) -> BTreeSet<String> {
    let text = without_bom(text);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let pattern = match (&*name, name.rsplit('.').next().unwrap_or_default()) {
        (_, "json") => return in_document(json::from_str(text).ok().as_ref()),
        (_, "yaml") => return in_document(yaml::from_str(text).ok().as_ref()),
        (_, "toml") | ("Pipfile", _) => return in_document(toml::from_str(text).ok().as_ref()),
        (_, "txt") => return text.lines().filter_map(requirement).collect(),
        ("go.mod", _) => r"(?m)^\s*(?:require\s+)?([\w-]+\.\S+)\s+v\S+\s*$",
        ("Gemfile", _) | (_, "gemspec") => r#"(?m)^\s*(?:gem|\w+\.add_\w*dependency)[\s(]+["']([^"']+)"#,
        ("mix.exs", _) => r#"\{:(\w+),\s*(?:"|git)"#,
        ("pom.xml", _) => r"<dependency>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>([^<]+)",
        (_, "gradle" | "kts") => r#"(?m)^\s*\w+[\s(]+(?:platform\()?["']([\w.-]+:[\w.-]+)[:"']"#,
        (_, "csproj" | "fsproj" | "vbproj") => r#"<PackageReference\s[^>]*Include="([^"]+)"#,
        _ => return BTreeSet::new(),
    };
    let pattern = Regex::new(pattern).expect("the pattern is a constant");
    pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn in_document(document: Option<&Value>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut pending = Vec::from_iter(document);
    while let Some(table) = pending.pop() {
        for (key, value) in table.as_object().into_iter().flatten() {
            let key = key.to_lowercase();
            let is_list = key.ends_with("dependencies")
                || ["require", "require-dev", "dependency-groups"].contains(&&*key)
                || (["packages", "dev-packages"].contains(&&*key)
                    && Some(table) == document
                    && value.is_object());
            if is_list { names.extend(in_list(value)) } else { pending.push(value) }
        }
    }
    // These name the language or a part of it, not a package.
    names.retain(|name: &String| !["python", "php"].contains(&name.as_str()) && !name.starts_with("ext-"));
    names
}

/// A list is a table from name to version, a list of Python's requirements, or a table of such lists.
fn in_list(list: &Value) -> Vec<String> {
    let is_local = |source: &Value| match source.as_str() {
        Some(version) => ["workspace:", "file:", "link:"].iter().any(|start| version.starts_with(start)),
        None => ["path", "workspace", "sdk"].iter().any(|key| source.get(key).is_some()),
    };
    let named = |(name, source): (&String, &Value)| match source {
        Value::Array(group) if group.iter().any(Value::is_string) || group.is_empty() => in_list(source),
        _ if is_local(source) => Vec::new(),
        _ => vec![name.clone()],
    };
    match list {
        Value::Array(requirements) => {
            requirements.iter().filter_map(|it| requirement(it.as_str()?)).collect()
        }
        Value::Object(table) => table.iter().flat_map(named).collect(),
        _ => Vec::new(),
    }
}

/// The name at the start of a line such as `httpx[http2]>=0.27`.
fn requirement(line: &str) -> Option<String> {
    let name = line.trim().split(|c: char| !c.is_ascii_alphanumeric() && !"._-@/+:".contains(c)).next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_lowercase().replace('_', "-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ecosystems_manifest_is_read() {
        for (file, text) in [
            (
                "package.json",
                r#"{"scripts": {"x": "y"}, "devDependencies": {"left": "1", "ours": "workspace:*"}}"#,
            ),
            ("composer.json", r#"{"require": {"php": "8", "left": "1"}}"#),
            (
                "Cargo.toml",
                "[target.'cfg(unix)'.dependencies]\nleft = '1'\nours.path = '..'\nshared.workspace = true",
            ),
            (
                "pyproject.toml",
                "[project.optional-dependencies]\nweb = ['Left[all]>=1']\n[tool.setuptools]\npackages = ['ours']",
            ),
            ("pyproject.toml", "[tool.poetry.dependencies]\npython = '3'\nleft = '1'"),
            ("Pipfile", "[packages]\nleft = '*'"),
            ("requirements-dev.txt", "# pinned\n-r base.txt\nleft==1.0 \\\n  --hash=sha256:0"),
            ("pubspec.yaml", "dependencies:\n  flutter: {sdk: flutter}\n  left: ^1.0"),
            ("Gemfile", "source 'https://example.com'\ngem 'left', '~> 1'"),
            ("mix.exs", r#"[{:left, "~> 1.0"}, {:ours, path: "../ours"}]"#),
            (
                "pom.xml",
                "<artifactId>ours</artifactId><dependency>\n<groupId>g</groupId><artifactId>left</artifactId>",
            ),
            ("app.csproj", r#"<PackageReference Include="left" Version="1" />"#),
        ] {
            assert_eq!(Vec::from_iter(named_in(file.as_ref(), text)), ["left"], "{file}");
        }
    }

    #[test]
    fn an_indirect_go_module_is_nobodys_choice() {
        let text = "module a.example/m\n\ngo 1.22\n\nrequire (\n\tb.example/x v1.0.0\n\tc.example/y v1.0.0 // indirect\n)\n";
        assert_eq!(Vec::from_iter(named_in("go.mod".as_ref(), text)), ["b.example/x"]);
    }
}
