use workhorse_engine::prelude::*;

#[flow]
struct Dev {}

#[flow(output = u32)]
impl Dev {
    async fn start(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(fix)
    }

    async fn misnamed(&mut self, _: &mut Cx) -> Next<Self> {
        goto!(fix { nth: 1, report: 2 })
    }

    async fn fix(&mut self, _: &mut Cx, nth: u32) -> Next<Self> {
        goto!(fix { nth: nth > 1 })
    }
}

fn main() {}
