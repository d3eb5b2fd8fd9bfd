//! A workflow that only counts, so that all of its time is the engine's.

use std::process::ExitCode;

use workhorse_engine::PromptDir;
use workhorse_engine::prelude::*;

static PROMPTS: PromptDir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/prompts");

fn main() -> ExitCode {
    workhorse_cli::main(Registry::new::<Counter>("counter", &PROMPTS))
}

/// Takes durable steps: each is a transition with one node.
#[flow]
#[derive(JsonSchema)]
struct Counter {
    /// How many.
    steps: u32,
    /// Whether to vanish after the last, as in a crash. Each resume then gets that far and vanishes too.
    #[param(default)]
    vanish: bool,
    /// Whether each step is a turn, in place of a node.
    #[param(default)]
    asks: bool,
    #[memory]
    taken: u32,
}

#[flow(output = u32, progress("taken"))]
impl Counter {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        if self.taken < self.steps {
            self.taken = if self.asks {
                cx.turn(Report { number: self.taken }).await.map(|_| self.taken + 1)?
            } else {
                cx.node(step(self.taken)).await?
            };
            return goto!(start);
        }
        if self.vanish {
            std::process::exit(0);
        }
        done(self.taken)
    }
}

#[node]
fn step(taken: u32) -> Result<u32> {
    Ok(taken + 1)
}

#[turn(prompt = "report", reply = Reported, power = "low", stub = Reported { status: "done".into() })]
struct Report {
    number: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Reported {
    /// One word.
    status: String,
}
