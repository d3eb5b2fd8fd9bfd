//! The functions of a script, set beside those of its earlier text.

use std::collections::BTreeMap;

use super::{Function, Language};

/// A script that has its new functions and parameters, and does nothing new with them.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OldBodies {
    /// The script.
    pub text: String,
    /// The names of its new functions.
    pub added: Vec<String>,
}

impl Language {
    /// `new`, in which each function that `old` has too is as it was, but for new parameters, and each other one returns
    /// `answer` at once. `None` if the language is no script, or a function of `old` has no one successor.
    pub fn with_old_bodies(self, old: &str, new: &str, answer: bool) -> Option<OldBodies> {
        let (mut text, mut added, mut copied) = (String::new(), Vec::new(), 0);
        for (was, is) in self.pairs(old, new)? {
            let (place, filling) = match was {
                None => {
                    added.extend(Some(is.name.clone()).filter(|name| !name.is_empty()));
                    (is.entry..is.entry, self.returning(answer) + &is.gap)
                }
                Some(was) if is.gained(&was).next().is_some() => (is.body, old.get(was.body)?.to_owned()),
                Some(was) => (is.bytes, old.get(was.bytes)?.to_owned()),
            };
            text.extend([new.get(copied..place.start)?, &filling]);
            copied = place.end;
        }
        Some(OldBodies { text: text + new.get(copied..)?, added })
    }

    /// Each function that has gained a parameter which its body never names, with that parameter.
    pub fn ignored_parameters(self, old: &str, new: &str) -> Vec<(String, String)> {
        let mut ignored = Vec::new();
        for (was, is) in self.pairs(old, new).unwrap_or_default() {
            let unread = was.iter().flat_map(|was| is.gained(was)).filter(|it| !it.is_used);
            ignored.extend(unread.map(|it| (is.name.clone(), it.name.clone())));
        }
        ignored
    }

    /// The outermost functions of `new` in order, each after the one that it was. Namesakes are matched in order.
    fn pairs(self, old: &str, new: &str) -> Option<Vec<(Option<Function>, Function)>> {
        let mut earlier = BTreeMap::<String, Vec<Function>>::new();
        for function in self.outermost(old)?.into_iter().rev() {
            earlier.entry(function.name.clone()).or_default().push(function);
        }
        let pair = |is: Function| match earlier.get_mut(&is.name) {
            Some(namesakes) => Some((Some(namesakes.pop()?), is)),
            None => Some((None, is)),
        };
        let pairs = self.outermost(new)?.into_iter().map(pair).collect::<Option<_>>()?;
        earlier.values().all(Vec::is_empty).then_some(pairs)
    }

    fn outermost(self, source: &str) -> Option<Vec<Function>> {
        let mut functions = self.functions(source)?;
        functions.sort_by_key(|it| it.bytes.start);
        functions.dedup_by(|inner, outer| inner.bytes.start < outer.bytes.end);
        Some(functions)
    }

    /// A statement that also passes a type checker, whatever the function is declared to return.
    fn returning(self, answer: bool) -> String {
        match self {
            Self::Python => format!("return {}", if answer { "True" } else { "False" }),
            Self::TypeScript | Self::Tsx => format!("if (true as any) return {answer} as any"),
            _ => format!("return {answer}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_typescript_function_keeps_its_types_and_its_closures() {
        let new = "function f(a: string): string { return g(() => { a }) }";
        let hollow = Language::TypeScript.with_old_bodies("", new, false).unwrap();
        assert_eq!(hollow.text, new.replacen('{', "{if (true as any) return false as any;", 1));
        assert_eq!(hollow.added, ["f"]);
    }

    #[test]
    fn a_parameter_that_only_a_docstring_names_is_ignored() {
        let old = "def f(a):\n    return 1\n";
        let new = "def f(a, b: int = 0, c=0, _d=0, **e):\n    '''b'''\n    return g(c, **e)\n";
        assert_eq!(Language::Python.ignored_parameters(old, new), [("f".into(), "b".into())]);
    }

    #[test]
    fn a_shorthand_or_a_property_uses_its_parameter() {
        let old = "class A { constructor() {} f() {} }";
        let new = "class A { constructor(private a: number) {} f(b = 1, c?: string) { return { b } } }";
        assert_eq!(Language::TypeScript.ignored_parameters(old, new), [("f".into(), "c".into())]);
    }
}
