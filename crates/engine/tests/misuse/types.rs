use workhorse_engine::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Report {}

#[node]
fn no_stand_in() -> Result<Report> {
    Ok(Report {})
}

#[derive(Serialize)]
struct Unmarked {}

#[flow]
struct Dev {
    #[memory]
    story: String,
}

#[flow(progress("stroy"))]
impl Dev {
    async fn start(&mut self, cx: &mut Cx) -> Next<Self> {
        let _ = cx.turn(Unmarked {});
        done(())
    }
}

fn main() {}
