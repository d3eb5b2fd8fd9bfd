//! GitHub's rules for a merge. It lets an admin's token past all of them, so each is read first.

use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::GitHub;
use crate::forge::adapter::{Forge, Rules, WirePull};
use crate::forge::error::if_shown;
use crate::forge::merge::QUEUED;
use crate::forge::{Error, Merged, Pull, PullState, Result};
use crate::workspace::MergeMethod;

const QUEUE: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    id reviewDecision isMergeQueueEnabled isInMergeQueue } } }";
const ENQUEUE: &str = "mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }";

/// What the base's rulesets and its classic protection hold for one pull request.
struct Protection {
    rulesets: Vec<Value>,
    pull: Value,
}

impl GitHub {
    pub(super) fn wire(&self, number: u64) -> Result<WirePull> {
        self.api.get(&format!("/pulls/{number}"))
    }

    pub(super) fn read_rules(&self, pull: &Pull) -> Result<Rules> {
        let (wire, protection) = (self.wire(pull.number)?, self.protection(pull)?);
        Ok(match (wire.mergeable, wire.mergeable_state.as_deref().unwrap_or_default()) {
            _ if protection.pull["isInMergeQueue"] == true => Rules::Queued,
            (Some(false), _) | (_, "dirty") => Rules::Conflict,
            _ if wire.draft == Some(true) => Rules::Draft,
            _ if protection.pull["reviewDecision"] == "REVIEW_REQUIRED" => Rules::NeedsReview,
            (None, _) | (_, "unknown") => Rules::Undecided,
            (_, "clean" | "has_hooks") => Rules::Met,
            // A queue holds everybody to the rules, and brings the branch up to date itself.
            (_, "blocked" | "behind") if protection.has_queue() => Rules::Met,
            (_, "behind") => Rules::Behind,
            (_, "unstable") => Rules::Unmet("a check has failed or has not finished".into()),
            _ => Rules::Unmet("a protection rule is not met, such as a required review or check".into()),
        })
    }

    pub(super) fn merge_or_enqueue(&self, pull: &Pull, chosen: Option<MergeMethod>) -> Result<Merged> {
        let protection = self.protection(pull)?;
        if protection.has_queue() {
            return match self.api.graphql(ENQUEUE, &json!({"id": protection.pull["id"], "head": pull.head})) {
                Ok(_) => Ok(Merged::Blocked(QUEUED.into())),
                Err(Error::Refused { message, .. }) => Ok(Merged::Blocked(message)),
                Err(other) => Err(other),
            };
        }
        // A token without write access to the settings is not shown them, and then all are tried.
        let settings = self.settings()?;
        let is_allowed = |method: &MergeMethod| {
            let key = match method {
                MergeMethod::Merge => "allow_merge_commit",
                MergeMethod::Squash => "allow_squash_merge",
                MergeMethod::Rebase => "allow_rebase_merge",
            };
            settings[key] != false && protection.allows(*method)
        };
        let mut refusal = MergeMethod::NONE_ALLOWED.to_owned();
        for method in MergeMethod::choices(chosen).filter(is_allowed) {
            let fields = json!({"sha": pull.head, "merge_method": method});
            match self.api.send(&Method::PUT, &format!("/pulls/{}/merge", pull.number), Some(&fields)) {
                Ok(_) => return Ok(Merged::Yes),
                Err(Error::Refused { status: 409, .. }) => return Ok(Merged::HeadMoved),
                // Classic protection can forbid a method, and only an admin may read that.
                Err(Error::Refused { status: 405, message, .. }) if message.contains(" not allowed") => {
                    refusal = message;
                }
                Err(Error::Refused { request, status: 405, message }) => {
                    return self.explain(pull, request, message);
                }
                Err(other) => return Err(other),
            }
        }
        Ok(Merged::Blocked(refusal))
    }

    /// Every refusal is a 405, often with the same words; only the pull request says which it was.
    fn explain(&self, pull: &Pull, request: String, message: String) -> Result<Merged> {
        let is_over = self.pull(pull.number)?.state != PullState::Open;
        match self.read_rules(pull)? {
            rules if is_over || rules == Rules::Undecided || message.contains("try the merge again") => {
                Err(Error::Unavailable { request, reason: message, wait: None })
            }
            Rules::Conflict => Ok(Merged::Conflict),
            Rules::Behind => Ok(Merged::Behind),
            _ => Ok(Merged::Blocked(message)),
        }
    }

    /// A plan or a server that has no rulesets or queues does not show them.
    fn protection(&self, pull: &Pull) -> Result<Protection> {
        let base = utf8_percent_encode(&pull.base, NON_ALPHANUMERIC);
        let mut rulesets = if_shown(self.list(&format!("/rules/branches/{base}"), &[]))?;
        let classic: Value = if_shown(self.api.get(&format!("/branches/{base}/protection")))?;
        if classic["required_linear_history"]["enabled"] == true {
            rulesets.push(json!({"type": "required_linear_history"}));
        }
        let pull = match self.query(QUEUE, pull.number, None) {
            Err(Error::Refused { status: 404, .. }) => Value::Null,
            other => other?["pullRequest"].clone(),
        };
        Ok(Protection { rulesets, pull })
    }
}

impl Protection {
    fn has_queue(&self) -> bool {
        self.pull["isMergeQueueEnabled"] == true
            || self.rulesets.iter().any(|rule| rule["type"] == "merge_queue")
    }

    fn allows(&self, method: MergeMethod) -> bool {
        self.rulesets.iter().all(|rule| {
            let listed = rule["parameters"]["allowed_merge_methods"].as_array();
            listed.is_none_or(|listed| listed.contains(&json!(method)))
                && !(rule["type"] == "required_linear_history" && method == MergeMethod::Merge)
        })
    }
}
