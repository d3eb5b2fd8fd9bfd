//! The smallest workflow: two states, one node and one turn.

use std::fmt;

use workhorse_engine::prelude::*;

/// All that the `workhorse-hello-world` command can run.
pub fn registry() -> Registry {
    Registry::new::<HelloWorld>("hello-world", &workhorse_prompts::HELLO_WORLD)
        .about("Checks that workhorse can reach your agent")
        .works_apart("default")
}

/// Has the agent greet someone.
#[flow]
#[derive(JsonSchema)]
struct HelloWorld {
    /// Who to greet.
    #[param(default = "world")]
    name: String,
}

// Each method is a state. It only decides: every effect goes through `cx`, which journals the
// result, so a run that is killed and started again repeats nothing.
#[flow(output = Greeting)]
impl HelloWorld {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let letters = cx.node(measure(&self.name)).await?;
        goto!(greet { letters })
    }

    async fn greet(&mut self, cx: &mut Cx, letters: usize) -> Next<Self> {
        done(cx.turn(Greet { name: &self.name, letters }).await?)
    }
}

/// A node is a plain function. Its `stub` stands in for it under `--dry-run`.
#[node(stub = 5)]
fn measure(name: &str) -> Result<usize> {
    Ok(name.chars().filter(|c| c.is_alphabetic()).count())
}

/// A turn is a prompt, here `greet.md`, and its fields are the prompt's variables.
#[turn(prompt = "greet", reply = Greeting, power = "low", stub = Greeting { greeting: "Hello!".into() })]
struct Greet<'a> {
    name: &'a str,
    letters: usize,
}

// The agent is shown this type's shape, doc comments included, and is held to it.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Greeting {
    /// The whole sentence.
    greeting: String,
}

impl fmt::Display for Greeting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.greeting)
    }
}

#[cfg(test)]
mod prompt_tests;
