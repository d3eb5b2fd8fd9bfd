use ostler::symbols::Source;

#[test]
fn a_digest_changes_with_what_the_code_does_and_not_with_how_it_is_laid_out() {
    let cases = [
        (
            "a.py",
            "RATE = 2\ndef _tax(x):\n  return x * RATE\ndef f(a, b):\n  if a:\n    b = 'x'\n  return (_tax(a) + b) * 3\ndef g(): return 1\n",
            "\u{feff}RATE = 2\r\ndef g(): return 7\r\ndef _tax(x): return x*RATE\r\ndef f(\r\n    a,\r\n    b,\r\n):\r\n    \"\"\"Doc.\"\"\"\r\n    if (a):  # why\r\n        b = \"x\"\r\n    return (_tax(a)+b)*3\r\n",
            &[
                ("= 2", "= 3"),
                ("  return (", "    return ("),
                ("(_tax(a) + b)", "_tax(a) + b"),
                ("'x'", "'x '"),
                ("def f", "@cached\ndef f"),
            ][..],
        ),
        (
            "a.ts",
            "export function f(a) { return a.map(x => x + 'y') }\nexport const g = 1\n",
            "export const g = 2;\n/** Doc. */\nexport function f(a) {\n  return a.map((x) => x + \"y\");\n}\n",
            &[("+", "-"), ("'y'", "y")],
        ),
        (
            "a.rs",
            "pub fn f(a: u8) -> [u8; 2] { [a, h()] }\nfn h() -> u8 { 1 }\n",
            "fn h() -> u8 {\n    1\n}\n/// Doc.\npub fn f(\n    a: u8,\n) -> [u8; 2] {\n    [a, h(),]\n}\n",
            &[("{ 1 }", "{ 2 }"), ("h()] }", "h()]; }")],
        ),
        ("a.rb", "def f\n  1\nend\n", "def f\r\n    1\r\nend", &[("1", "2")]),
    ];
    for (file, source, reformatted, changes) in cases {
        let digest = |text: &str, symbol| Source::new(file, text).digest(symbol);
        assert_eq!(digest(source, Some("f")), digest(reformatted, Some("f")), "{file}");
        assert_eq!(digest(source, None), digest(reformatted, None), "{file}");
        for (from, to) in changes {
            assert_ne!(
                digest(source, Some("f")),
                digest(&source.replace(from, to), Some("f")),
                "{from} in {file}"
            );
        }
    }
}

#[test]
fn a_digest_follows_the_imports_that_its_symbol_uses_however_they_are_grouped() {
    let cases = [
        (
            "a.py",
            "def f(): raise Bad(os.sep)\n",
            "import os.path\nfrom .exc import Bad, Other\n",
            "from .exc import (\n  More,  # why\n  Bad,\n)\nimport sys, os.path\n",
            ["import os.path\nfrom .exc import Worse as Bad\n", "import os.path\nfrom exc import Bad\n"],
        ),
        (
            "a.ts",
            "export function f() { return bad(all) }\n",
            "import all, { bad, other } from './a'\n",
            "import { more, bad } from \"./a\";\nimport all from \"./a\";\n",
            ["import all, { worse as bad } from './a'\n", "import all, { bad } from './b'\n"],
        ),
        (
            "a.rs",
            "pub fn f() -> Bad { fmt::a() }\n",
            "use std::fmt;\nuse crate::exc::Bad;\n",
            "use crate::{exc::{Bad, Other}, more};\nuse std::fmt::{self, Write};\n",
            ["use std::fmt;\nuse crate::exc::Worse as Bad;\n", "use core::fmt;\nuse crate::exc::Bad;\n"],
        ),
        (
            "a.go",
            "func f() { rand.Int() }\n",
            "package a\nimport \"math/rand\"\n",
            "package a\nimport (\n\t\"fmt\"\n\t\"math/rand\"\n)\n",
            ["package a\nimport \"crypto/rand\"\n", "package a\nimport rand \"dice\"\n"],
        ),
        (
            "A.java",
            "class A { void f() { new Date(); } }\n",
            "import java.util.Date;\n",
            "import java.io.File;\nimport java.util.Date;\n",
            ["import java.sql.Date;\n", ""],
        ),
        (
            "a.php",
            "function f() { return new Bad(); }\n",
            "<?php use App\\Bad;\n",
            "<?php use App\\Other, App\\Bad;\n",
            ["<?php use Lib\\Bad;\n", "<?php use App\\Worse as Bad;\n"],
        ),
    ];
    for (file, code, imports, regrouped, changes) in cases {
        let digest = |imports: &str| Source::new(file, &[imports, code].concat()).digest(Some("f"));
        assert_eq!(digest(imports), digest(regrouped), "{regrouped}");
        for changed in changes {
            assert_ne!(digest(imports), digest(changed), "{changed}");
        }
    }
}

#[test]
fn adjacent_string_literals_have_the_digest_of_their_join() {
    let digest = |text: &str| Source::new("a.py", &format!("def f(): g({text})\n")).digest(Some("f"));
    let split = digest("'one\\n'  # why\n  \" two\"");
    assert_eq!(split, digest("'one\\n two'"));
    for other in ["'one\\n', ' two'", "'one\\n' 'two'", "r'one\\n' ' two'"] {
        assert_ne!(split, digest(other), "{other}");
    }
}
