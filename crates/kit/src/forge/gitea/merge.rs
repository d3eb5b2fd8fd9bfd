//! Gitea's rules for a merge.

use globset::Glob;
use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Gitea;
use crate::forge::adapter::{Forge, Rules, Stance, WirePull};
use crate::forge::{Error, Merged, Pull, Result};
use crate::workspace::MergeMethod;

impl Gitea {
    pub(super) fn wire(&self, number: u64) -> Result<WirePull> {
        let mut wire: WirePull = self.api.get(&format!("/pulls/{number}"))?;
        // `ref` no longer names a branch that has been deleted.
        wire.head.branch = wire.head.label.take().unwrap_or(wire.head.branch);
        Ok(wire)
    }

    pub(super) fn read_rules(&self, pull: &Pull) -> Result<Rules> {
        let wire = self.wire(pull.number)?;
        if wire.draft == Some(true) {
            return Ok(Rules::Draft);
        }
        if wire.mergeable != Some(true) {
            return Ok(Rules::Undecided);
        }
        let base: Value =
            self.api.get(&format!("/branches/{}", utf8_percent_encode(&pull.base, NON_ALPHANUMERIC)))?;
        if let Some(needed @ 1..) = base["required_approvals"].as_u64() {
            let approvals = self.reviews(pull.number)?.into_iter().filter(|it| it.stance == Stance::Approves);
            if (approvals.count() as u64) < needed {
                return Ok(Rules::NeedsReview);
            }
        }
        let required =
            base["status_check_contexts"].as_array().filter(|_| base["enable_status_check"] == true);
        let Some(required) = required else { return Ok(Rules::Met) };
        let checks = self.checks(&pull.head)?;
        let is_posted = |pattern: &&str| {
            let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
            checks
                .iter()
                .any(|it| it.name == *pattern || glob.as_ref().is_some_and(|glob| glob.is_match(&it.name)))
        };
        let absent = required.iter().filter_map(Value::as_str).find(|pattern| !is_posted(pattern));
        Ok(absent
            .map_or(Rules::Met, |name| Rules::Unmet(format!("the required check `{name}` has not started"))))
    }

    pub(super) fn send_merge(&self, pull: &Pull, chosen: Option<MergeMethod>) -> Result<Merged> {
        let settings: Value = self.api.get("")?;
        let allowed = MergeMethod::choices(chosen).find(|method| {
            let key = match method {
                MergeMethod::Merge => "allow_merge_commits",
                MergeMethod::Squash => "allow_squash_merge",
                MergeMethod::Rebase => "allow_rebase",
            };
            settings[key] == true
        });
        let others = [
            ("rebase-merge", "allow_rebase_explicit"),
            ("fast-forward-only", "allow_fast_forward_only_merge"),
        ];
        let other = others.into_iter().find(|(_, key)| chosen.is_none() && settings[key] == true);
        let Some(method) = allowed.map(|it| json!(it)).or(other.map(|(name, _)| json!(name))) else {
            return Ok(Merged::Blocked(MergeMethod::NONE_ALLOWED.into()));
        };
        let fields = json!({"Do": method, "head_commit_id": pull.head});
        match self.api.send(&Method::POST, &format!("/pulls/{}/merge", pull.number), Some(&fields)) {
            Ok(_) => Ok(Merged::Yes),
            Err(Error::Refused { request, status: 405 | 409, message }) => match message.to_lowercase() {
                said if said.contains("head out of date") => Ok(Merged::HeadMoved),
                said if said.contains("behind") => Ok(Merged::Behind),
                said if said.contains("try again") || said.contains("push out of date") => {
                    Err(Error::Unavailable { request, reason: message, wait: None })
                }
                _ => Ok(Merged::Blocked(message)),
            },
            Err(other) => Err(other),
        }
    }
}
