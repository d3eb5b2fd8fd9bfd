//! The steps that one statement or call makes.

use tree_sitter::Node;

use super::{Body, Within};
use crate::among;
use crate::suite::claim::Claim;
use crate::suite::file::{CLOSURES, DEEPEST, FUNCTIONS, Role, Span};
use crate::suite::frameworks::{Dialect, is_a_tick, is_settled, is_vacuous, sounds_like_a_check};
use crate::suite::step::{Doubt, Force, Step};
use crate::suite::subtests::is_a_subtest;
use crate::suite::tables::{Table, list_in};
use crate::suite::tokens::{Chain, Token, bare, names, spelling, split};

const HARMLESS: &str =
    "print println eprintln dbg drop bool str repr len list String Boolean var_dump print_r";

impl<'a> Body<'_, 'a> {
    pub(super) fn assert_statement(&mut self, node: Node, within: &Within) {
        let Some(condition) = node.named_child(0) else { return };
        let (span, tokens) = (self.file.span(node), self.file.of(condition));
        if matches!(tokens, [only] if only.is("False false 0")) {
            return self.failure(&span, within);
        }
        let is_vacuous = is_settled(tokens, "or ||", "true True") || condition.kind() == "tuple";
        self.condition(&span, tokens, true, is_vacuous, within);
    }

    /// The last expression of a Rust property, which is its assertion if the property gives a `bool`.
    pub(super) fn result(&mut self, body: Node) {
        let gives = body.parent().and_then(|it| it.child_by_field_name("return_type"));
        if self.role != Role::Test
            || self.file.dialect != Dialect::Rust
            || gives.is_none_or(|it| spelling(self.file.of(it)) != "bool")
        {
            return;
        }
        let last = body.named_children(&mut body.walk()).filter(|it| !it.kind().ends_with("comment")).last();
        if let Some(last) = last.filter(|it| !among("expression_statement boolean_literal", it.kind())) {
            let (span, tokens) = (self.file.span(last), self.file.of(last));
            let within = Within { is_statement: true, ..Within::default() };
            self.condition(&span, tokens, true, is_settled(tokens, "or ||", "true"), &within);
        }
    }

    /// An assertion that a condition `holds`, or that it does not. Each part that must is one step.
    fn condition(&mut self, span: &Span, all: &[Token<'a>], holds: bool, is_vacuous: bool, within: &Within) {
        let statements = split(all, ";");
        let (condition, setup) =
            statements.split_last().map_or((all, &[][..]), |(last, rest)| (bare(last), rest));
        let (needed, enough) = if holds { ("and &&", "or ||") } else { ("or ||", "and &&") };
        let is_one = split(condition, enough).len() > 1
            || split(condition, "for if").len() > 1
            || condition.is_empty();
        for part in if is_one { vec![condition] } else { split(condition, needed) } {
            let tokens = [&setup.concat(), part].concat();
            let step = Step::new(span.clone(), tokens.clone(), tokens, Claim::of_condition(part, holds));
            let step = self.push(step, within);
            step.doubt = is_vacuous.then_some(Doubt::Vacuous).or(step.doubt);
        }
    }

    /// What fails the test outright, so that the assertion is the condition around it.
    fn failure(&mut self, span: &Span, within: &Within) {
        let (condition, doubt) = within.condition.clone().unwrap_or((span.start..span.start, within.doubt));
        let test = self.file.at(&condition);
        let is_vacuous =
            split(test, ";").last().is_some_and(|test| is_settled(test, "and &&", "false False"));
        let hedges = within.hedges.saturating_sub(within.condition.is_some().into());
        self.condition(
            &(condition.start..span.end),
            test,
            false,
            is_vacuous,
            &Within { doubt, hedges, ..within.clone() },
        );
    }

    pub(super) fn call(&mut self, node: Node, within: &Within) {
        let (file, span) = (self.file, self.file.span(node));
        let (tokens, chain) = (file.at(&span), Chain::of(file.at(&span)));
        if file.dialect.is_failure(&chain) {
            self.failure(&span, within);
        } else if file.dialect.discards_inputs(&chain) {
            self.exits += 1;
        } else if self.makes_an_asserter(tokens)
            || self.role == Role::Test && is_a_subtest(file.dialect, &chain)
        {
            // It asserts nothing itself.
        } else if self.is_of_an_asserter(&chain)
            || file.dialect.is_assertion(&chain) && !chain.has("assertAll assertSoftly")
        {
            self.assertion(node, &chain, within);
        } else {
            self.visit_children(node, within);
            let Some((name, arguments)) = chain.groups.last().copied() else { return };
            let is_given_the_test = file.dialect == Dialect::Go
                && arguments.len() > 2
                && (arguments[0].is("t") || chain.names == ["t", "Run"]);
            let is_bare = chain.names.len() == 1 && !among(HARMLESS, name);
            let step =
                self.push(Step::new(span, tokens.to_vec(), arguments.to_vec(), Claim::default()), within);
            step.callee = Some(name).filter(|name| !among(HARMLESS, name));
            step.force = match within.is_statement {
                true if sounds_like_a_check(name) && chain.first() != "subprocess" => Some(Force::Required),
                true if is_bare || is_given_the_test => Some(Force::Opaque),
                _ => None,
            };
            if step.force.is_some() {
                self.note_cases_in(arguments);
            }
        }
    }

    /// Whether it is testify's `require.New(t)`, whose methods are assertions.
    fn makes_an_asserter(&self, call: &[Token]) -> bool {
        self.file.dialect == Dialect::Go
            && matches!(call, [package, _, new, _, _, _] if package.is("assert require") && new.is("New"))
    }

    fn is_of_an_asserter(&self, chain: &Chain) -> bool {
        self.locals.get(chain.first()).is_some_and(|given| self.makes_an_asserter(self.file.at(given)))
    }

    /// A list of records that is handed to the last step is its table.
    fn note_cases_in(&mut self, arguments: &[Token<'a>]) {
        for argument in split(arguments, ",") {
            let local = if let [name] = argument { self.locals.get(name.text) } else { None };
            let source = local.map_or(argument, |span| self.file.at(span));
            let rows = split(list_in(source).unwrap_or_default(), ",");
            if rows.len() > 1 && rows.iter().all(|row| row[0].is("{ ( [")) {
                let mut table = Table::over(source);
                table.steps = self.found.steps.len() - 1..self.found.steps.len();
                self.found.tables.push(table);
            }
        }
    }

    fn assertion(&mut self, node: Node, chain: &Chain<'_, 'a>, within: &Within) {
        let (file, span) = (self.file, self.file.span(node));
        let (tokens, operands) = (file.at(&span), file.dialect.operands(chain));
        let (is_vacuous, is_single) = (is_vacuous(chain, &operands), chain.groups.len() == 1);
        if let [condition] = operands[..]
            && is_single
            && among("assert assertTrue True true truthy isTrue ok", chain.last())
            && split(bare(condition), "and &&").len() > 1
        {
            return self.condition(&span, condition, true, is_vacuous, within);
        }
        let claim = Claim {
            is_a_tick: is_a_tick(chain, &operands),
            ..Claim::of_call(file.dialect, chain, &operands)
        };
        let operands = operands.concat();
        let name = tokens.iter().take_while(|token| !token.is("( [ {")).copied();
        let kept = if is_single { name.chain(operands.iter().copied()).collect() } else { tokens.to_vec() };
        let is_dropped = chain.has("rejects resolves")
            && node.parent().is_some_and(|it| {
                it.kind() == "expression_statement" || file.of(it).first().is_some_and(|it| it.is("void"))
            });
        let is_caught = chain.groups.last().is_some_and(|(name, handler)| {
            *name == "catch"
                && ["{ }", "=> null", "=> undefined", "noop"].iter().any(|it| spelling(handler).ends_with(it))
        });
        let step = self.push(Step::new(span, kept, operands, claim), within);
        step.callee = (is_single && !among("assert require t", chain.first())).then(|| chain.last());
        step.doubt = is_vacuous
            .then_some(Doubt::Vacuous)
            .or(is_dropped.then_some(Doubt::NotAwaited))
            .or(is_caught.then_some(Doubt::Caught))
            .or(step.doubt);
        step.is_statement = true;
        // What a chain calls back, as in `.expect(200).end(() => …)`, asserts for itself.
        let arguments =
            node.child_by_field_name("arguments").filter(|_| among("end then expect", chain.last()));
        if let Some(arguments) =
            arguments.filter(|it| file.of(*it).iter().any(|token| token.is("function =>")))
        {
            self.visit_children(arguments, within);
        } else if file.dialect == Dialect::Script {
            self.visit_callbacks(node, within);
        }
    }

    /// The functions among an assertion's operands that assert for themselves, as a hook that is handed to the
    /// product does.
    fn visit_callbacks(&mut self, node: Node, within: &Within) {
        let within = Within { depth: within.depth + 1, ..within.clone() };
        for child in node.named_children(&mut node.walk()).filter(|_| within.depth < DEEPEST) {
            if !among(CLOSURES, child.kind()) && !among(FUNCTIONS, child.kind()) {
                self.visit_callbacks(child, &within);
            } else if self.file.asserts_in(child) {
                self.visit(child, &within);
            }
        }
    }

    /// Whether two expressions are one, once a local name is replaced by what it was given.
    fn are_one(&self, sides: &[Vec<Token<'a>>]) -> bool {
        let forms = |side: &[Token<'a>]| {
            let given = if let [name] = side { self.locals.get(name.text) } else { None };
            let given = given.map(|span| self.file.at(span)).filter(|it| names(it).next().is_some());
            [Some(side), given].into_iter().flatten().map(spelling).collect::<Vec<_>>()
        };
        matches!(sides, [one, other] if forms(one).iter().any(|form| forms(other).contains(form)))
    }

    pub(super) fn push(&mut self, mut step: Step<'a>, within: &Within) -> &mut Step<'a> {
        if self.are_one(&step.claim.sides) {
            std::rc::Rc::make_mut(&mut step.claim).is_circular = true;
        }
        let hedges = within.hedges + self.exits_before(&step.claim);
        self.found.steps.push_mut(Step {
            is_statement: within.is_statement,
            doubt: self.has_exited.then_some(Doubt::AfterExit).or(within.doubt),
            hedges,
            repeats: within.repeats,
            ..step
        })
    }
}
