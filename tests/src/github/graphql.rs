//! The few GraphQL queries that we send, told apart by a field that each asks for.

use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{Effect, OWNER, Protection, State};

pub(super) fn serve(state: &mut State, request: &Request, effects: &mut Vec<Effect>) -> Option<Response> {
    let body: Value = serde_json::from_slice(&request.body).ok()?;
    let (query, given) = (body["query"].as_str()?, &body["variables"]);
    let reply = |data| Some(Response::json(200, &json!({"data": data})));
    if query.contains("viewer") {
        return reply(json!({"viewer": {"login": OWNER}}));
    }
    if query.contains("enqueuePullRequest") {
        let (name, number) = given["id"].as_str()?.split_once('#')?;
        let number = number.parse().ok()?;
        state.repos.get_mut(name)?.queue.push(number);
        effects.push(Effect::Enqueued { repo: name.into(), number });
        return reply(json!({"enqueuePullRequest": {"clientMutationId": null}}));
    }
    let repo = state.repos.get_mut(given["name"].as_str().filter(|_| given["owner"] == OWNER)?)?;
    let number = usize::try_from(given["number"].as_u64()?).ok()?;
    if query.contains("lastEditedAt") {
        return reply(json!({"repository": {"issue": repo.talk.last_edit(number)}}));
    }
    let pull = if query.contains("reviewThreads") {
        json!({"reviewThreads": repo.talk.threads(number, given["after"].as_str())})
    } else {
        json!({
            "id": format!("{}#{number}", repo.name),
            "reviewDecision": repo.lacks_review(number).then_some("REVIEW_REQUIRED"),
            "isMergeQueueEnabled": repo.protection == Protection::Queue,
            "isInMergeQueue": repo.queue.contains(&number),
        })
    };
    reply(json!({"repository": {"pullRequest": pull}}))
}
