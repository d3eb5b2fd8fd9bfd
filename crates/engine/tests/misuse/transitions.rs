use workhorse_engine::prelude::*;

#[flow]
struct Dev {}

#[flow(output = u32)]
impl Dev {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(fix)
    }

    async fn misnamed(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(fix { lap: 1, report: 2 })
    }

    async fn fix(&mut self, _: &mut Cx, lap: u32) -> Next<Self> {
        goto!(fix { lap: lap > 1 })
    }
}

fn main() {}
