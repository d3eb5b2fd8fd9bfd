//! `--cli manual`: a person, or an agent with no CLI, answers through files.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use workhorse_engine::Answers;
use workhorse_engine::agent::LocalBoxFuture;
use workhorse_engine::event::{TurnEvent, Wait};
use workhorse_files::{read_text_if_present, without_bom};

use crate::backend::REPLY_LIMIT;
use crate::{Class, Failure, Kind, Launcher, Outcome, Request, Watch, run};

const POLL: Duration = Duration::from_millis(500);

pub(crate) struct Manual;

impl Manual {
    pub(crate) const NAME: &str = "manual";
}

impl Launcher for Manual {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn kind(&self) -> Kind {
        Kind::Manual
    }

    fn describe(&self) -> String {
        "a stand-in: each turn writes a prompt.md and waits for a reply.md beside it".to_owned()
    }

    fn launch<'a>(
        &'a self,
        request: &'a Request<'a>,
        watch: &'a dyn Watch,
    ) -> LocalBoxFuture<'a, Result<Outcome>> {
        Box::pin(async move {
            let path = request.launch.folder.join("reply.md");
            watch.report(TurnEvent::Waiting(Wait::Reply(path.clone())));
            let read = || match read_text_if_present(&path, REPLY_LIMIT as u64) {
                Ok(text) => text.filter(|text| !without_bom(text).trim().is_empty()).map(Ok),
                Err(error) => Some(Err(Failure::new(Class::BadReply, &error.to_string()))),
            };
            // Unless it is one whole JSON object, it must be the same at two looks: it may be half written.
            let is_whole =
                |text: &String| serde_json::from_str(without_bom(text)).is_ok_and(|it: Value| it.is_object());
            let (answers, mut before) = (Answers::to(std::slice::from_ref(&path), POLL), None);
            let reply = loop {
                match read() {
                    Some(reply) if before.as_ref() == Some(&reply) || reply.as_ref().is_ok_and(is_whole) => {
                        break reply;
                    }
                    now => before = now,
                }
                answers.next_look().await;
            };
            watch.report(TurnEvent::WaitOver);
            Ok(reply.and_then(|text| run::checked(without_bom(&text))).into())
        })
    }
}
