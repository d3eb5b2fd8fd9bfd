//! A command with one of everything that the command line handles: a question, a verdict, flows that run at
//! once, an exhibit, a subcommand and a tool. The end-to-end tests drive it.

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;
use workhorse_engine::{Command, Invocation};

fn main() -> ExitCode {
    let registry = Registry::new::<Errand>("errand", &workhorse_prompts::HELLO_WORLD)
        .param_from_variable("name", "ERRAND_NAME")
        .flow::<Crowd>("crowd")
        .works_apart("default")
        .command(Command::new("where", "Print a path in the repository", |call| {
            locate(call).map(Into::into)
        }));
    workhorse_cli::App::new(registry).tool("shout", shout).main()
}

/// Greets someone, then checks the repository.
#[flow]
#[derive(JsonSchema)]
struct Errand {
    /// Who to greet.
    #[param(default = "world")]
    name: String,
    /// How many greetings.
    #[param(default = 1)]
    rounds: u32,
    /// Whether to ask the operator after each.
    #[param(default)]
    ask: bool,
    /// Shell text. The run fails unless it succeeds.
    #[param(default = "true")]
    check: String,
    /// A branch, which makes the check's exhibit a piece of work.
    #[param(default)]
    branch: Option<String>,
}

#[flow(output = String, progress("round"))]
impl Errand {
    fn labels(&self) -> Labels {
        Labels::from([("work_id", self.name.clone())])
    }

    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(greet { round: 1, name: self.name.clone() })
    }

    #[alias("salute")]
    async fn greet(&mut self, cx: &mut Cx, round: u32, name: String) -> Next<Self> {
        let Greeting { greeting } = cx.turn(Greet { name: &name, letters: round }).await?;
        if self.ask {
            let gate = Gate::ask(cx.paths().run_dir.join("gate.md"), format!("Was greeting {round} kind?"));
            return goto!(judge { round, greeting }, after = gate);
        }
        goto!(judge { round, greeting })
    }

    async fn judge(&mut self, cx: &mut Cx, round: u32, greeting: String) -> Next<Self> {
        if !cx.node(passes(&self.check, self.branch.clone())).await? {
            return fail("the check did not pass");
        }
        if round < self.rounds {
            return goto!(
                greet { round: round + 1, name: self.name.clone() },
                because = "there are rounds left"
            );
        }
        done(greeting)
    }
}

/// Greets several people at once.
#[flow]
#[derive(JsonSchema)]
struct Crowd {
    /// Their names.
    names: Vec<String>,
}

#[flow(output = String)]
impl Crowd {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let errands = self.names.iter().map(|name| (name.clone(), Errand::new().with_name(name.clone())));
        done(cx.each(4, errands).await?.join("\n"))
    }
}

#[node(stub = true)]
fn passes(at: &Paths, check: &str, branch: Option<String>) -> Result<bool> {
    info!(activity = true, "checking the repository");
    assert!(check != "panic", "the check is a trap");
    let output =
        workhorse_kit::runner(at).shell(check, &at.repo_dir).run(std::time::Duration::from_mins(30))?;
    let picture = Some(at.absolute("check.png")).filter(|file| file.exists());
    let mut exhibit = Exhibit::new("The check");
    exhibit.passed = Some(output.success());
    exhibit.branch = branch;
    exhibit.facts.push(("Output".into(), output.stdout.text().into()));
    exhibit.images.extend(picture.map(|file| ("What it saw".into(), file)));
    exhibit.leave(at, "check");
    Ok(output.success())
}

#[turn(prompt = "greet", reply = Greeting, power = "low", stub = Greeting { greeting: "Hello!".into() })]
struct Greet<'a> {
    name: &'a str,
    letters: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Greeting {
    /// The whole sentence.
    greeting: String,
}

fn locate(call: &Invocation) -> Result<String> {
    #[derive(Parser)]
    struct Args {
        file: String,
    }
    Ok(call.paths.repo_dir.join(Args::try_parse_from(&call.args)?.file).display().to_string())
}

/// Prints its arguments in capitals, and exits 3 if there are none.
fn shout(args: Vec<OsString>) -> ExitCode {
    let words: Vec<String> = args.into_iter().map(|word| word.to_string_lossy().to_uppercase()).collect();
    let said = writeln!(std::io::stdout(), "{}", words.join(" "));
    ExitCode::from(if said.is_ok() && !words.is_empty() { 0 } else { 3 })
}
