use ostler::symbols::{Outline, has_generated_header, is_generated_path, is_test_path};

use crate::Repo;

/// Asserts a file's public symbols, what else it grounds, and what it does not.
#[track_caller]
fn check(file: &str, source: &str, public: &str, grounded: &str, absent: &str) -> Outline {
    let outline = Outline::of(file, source).unwrap();
    assert_eq!(outline.public_symbols().join(" "), public);
    for symbol in public.split_whitespace().chain(grounded.split_whitespace()) {
        assert!(outline.grounds(symbol), "{symbol} is not grounded");
    }
    for symbol in absent.split_whitespace() {
        assert!(!outline.grounds(symbol), "{symbol} is grounded");
    }
    outline
}

fn owners(outline: &Outline, lines: usize) -> Vec<&str> {
    (1..=lines).map(|line| outline.declaration_at(line).map_or("", |it| &it.name)).collect()
}

#[test]
fn go() {
    let source = "package a\nimport Other \"b\"\n// func Ghost() {}\nconst (\n A, b = 1, 2\n C = 3\n)\nvar (\n V int\n)\n\
        type (\n T struct{}\n U = int\n)\nfunc (s *Store[K]) List() { var Local int }\nfunc (T) Get() {}\nfunc hidden() {}\n";
    check("a.go", source, "A C V T U (*Store).List T.Get", "b hidden Store", "Ghost Other");
}

#[test]
fn python() {
    let source = "import os\n@wrap\nclass Cart:\n    size: int\n    def total(self):\n        local = self.attr = 1\n        def inner(): pass\n\
        LIMIT, (x, *rest) = 1, 2\nbumped += 1\nif (found := 1):\n    async def run(): pass\ndef _hidden(): 'def ghost(): pass'\n";
    let outline = check(
        "a.py",
        source,
        "Cart run",
        "Cart.total size local inner LIMIT rest found _hidden",
        "os wrap attr bumped ghost",
    );
    assert_eq!(
        owners(&outline, 7),
        ["", "Cart", "Cart", "Cart", "Cart.total", "Cart.total", "Cart.total.inner"]
    );
}

#[test]
fn typescript() {
    let source = "import { used } from 'a';\nexport { moved } from 'b';\n// export function ghost() {}\n\
        export default function App() { const local = <p/>; }\nexport class Cart { total() {} }\nexport interface Shape {}\n\
        export type Id = string;\nexport enum Color { Red }\nexport const a = 1, { b, c: d = used } = o;\n\
        function late() {}\nfunction hidden() {}\nexport { late as renamed };\n";
    check(
        "a.tsx",
        source,
        "App Cart Shape Id Color a b d late",
        "Cart.total hidden local",
        "used moved ghost c",
    );
}

#[test]
fn javascript() {
    let source = "const lib = require('lib');\nfunction a() {}\nvar b = 1;\nclass Hidden { run = () => {} }\n\
        module.exports = { a, alias: b, c() {}, d: () => {}, lib };\nexports.e = function () {};\nexport var f;\n";
    check("a.cjs", source, "a b c d e f", "Hidden.run", "lib alias");
}

#[test]
fn rust() {
    let source = "pub use other::Moved;\n#[derive(Debug)]\npub struct Cart<T> { items: T }\nimpl<T> Cart<T> {\n    pub fn total() {}\n    fn hidden() {}\n}\n\
        impl Show for Far { fn show() {} }\npub(crate) fn inner() {}\npub enum Size { Big }\npub trait Show { fn show(); }\n\
        #[macro_export]\nmacro_rules! shout { () => {} }\npub mod nested { pub const N: u8 = 1; }\n\
        #[cfg(test)]\n// why\nmod tests {\n    pub fn helper() {} // note\n}\n";
    let outline = check(
        "a.rs",
        source,
        "Cart Cart.total Size Show shout N",
        "Cart.items hidden Far.show inner Size::Big nested",
        "Moved",
    );
    assert_eq!(owners(&outline, 6), ["", "Cart", "Cart", "Cart", "Cart.total", "Cart.hidden"]);
    assert_eq!([14, 15, 18].map(|line| outline.is_test_line(line)), [false, true, true]);
    assert_eq!(outline.comment_only_lines(source), [16]);
}

#[test]
fn java() {
    let source = "import a.Other;\npublic class Cart { int size; Cart() {} public void add() { int local; } public void add(int n) {}\n\
        void hidden() {} public enum Kind { BIG } }\npublic interface Shape { int area(); }\nclass Inner { public void run() {} }\npublic record Pair(int a) {}\n";
    check(
        "Cart.java",
        source,
        "Cart Cart.add Cart.Kind Shape Shape.area Pair",
        "size hidden BIG Inner.run",
        "Other local",
    );
}

#[test]
fn php_and_twig() {
    let source = "<?php\nuse A\\Other;\nclass Cart { function add() {} private function hidden() {} public function __get($x) {} }\nfunction total() {}\n";
    check("a.php", source, "Cart Cart.add total", "hidden __get", "Other");
    let template = "{# {% block ghost %} #}\n{%- block body -%}\n{% block title 'x' %}\n{% endblock %}\n";
    assert_eq!(
        owners(&check("a.html.twig", template, "body title", "", "ghost"), 4),
        ["", "body", "title", "body"]
    );
}

#[test]
fn deep_or_broken_source_is_survived() {
    check(
        "a.js",
        &format!("export function top() {{}}\n{}{}", "function f() {".repeat(3000), "}".repeat(3000)),
        "top",
        "f",
        "",
    );
    check("a.py", "def whole(): pass\ndef broken(:\n", "whole broken", "", "");
    assert!(Outline::of("a.sh", "").is_none());
}

#[test]
fn tests_and_generated_files_are_known_by_name_place_or_header() {
    for path in [
        "a_test.go",
        "test_a.py",
        "a.spec.tsx",
        "src/tests.rs",
        "benches/a.rs",
        "CartIT.java",
        "a/fixtures/b.php",
    ] {
        assert!(is_test_path(path), "{path}");
    }
    assert!(["test.sh", "run-tests.sh"].iter().all(is_test_path));
    assert!(!["Audit.java", "contest.py", "latest.sh", "tests"].iter().any(is_test_path));

    let repo = Repo::empty();
    let is_generated = |path| is_generated_path(&repo.path(""), path);
    repo.write("api/Cargo.toml", "");
    assert!(
        ["a.pb.go", "a.d.ts", "x_generated.rs", "vendor/a.go", "api/target/a.rs"]
            .into_iter()
            .all(is_generated)
    );
    assert!(!["target/a.rs", "api/build/a.rs"].into_iter().any(is_generated));
    assert!(
        has_generated_header(b"// Code generated by x.\n") && !has_generated_header(b"let s = '@generated';")
    );
}
