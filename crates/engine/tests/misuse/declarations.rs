#![allow(unused_imports)]

use workhorse_engine::prelude::*;

#[flow]
struct Tuple(u32);

#[flow]
struct Both {
    #[memory]
    #[param(default)]
    attempts: u32,
}

#[flow]
struct Dev {}

#[flow]
impl Dev {
    async fn begin(&mut self, _: &mut Cx) -> Next<Self> {
        done(())
    }
}

#[flow]
impl Dev {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(reveiw)
    }

    async fn review(&mut self, _: &mut Cx) -> Next<Self> {
        done(())
    }
}

#[flow]
impl Dev {
    #[alias("start")]
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        done(())
    }
}

#[flow]
impl Dev {
    async fn start(&mut self) -> Next<Self> {
        done(())
    }
}

#[node(retry = 2)]
fn misspelt() -> Result<()> {
    Ok(())
}

#[node]
async fn waits() -> Result<()> {
    Ok(())
}

#[node]
fn cannot_fail() -> u32 {
    1
}

#[turn(prompt = "greet")]
struct Greet {}

#[flow]
impl Dev {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(review)
    }

    fn review(&mut self, _: &mut Cx) -> Next<Self> {
        done(())
    }
}

#[flow]
impl Dev {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(review { story: "a" })
    }

    async fn review(&mut self, _: &mut Cx, story: &str) -> Next<Self> {
        done(())
    }
}

#[node]
fn changes(list: &mut Vec<u32>) -> Result<()> {
    Ok(())
}

#[turn(prompt = "greet", reply = String, power = "low", power = "high")]
struct Torn {}

#[turn(prompt = "greet", reply = String)]
struct Nameless(String);

fn main() {
    goto!(start);
}
