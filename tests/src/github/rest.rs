//! What every request goes through: the log, the token, the faults, the route and the hook.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::http::{Request, Response};
use super::{Effect, OWNER, Shared, State, TOKEN, lock, smart};

pub(super) fn serve(shared: &Shared, request: &Request) -> Response {
    let mut state = lock(shared);
    state.requests.push(format!("{} {}", request.method, request.uri));
    if let Some(refusal) = refuse_stranger(request) {
        return refusal;
    }
    let fault = state.faults.iter_mut().find_map(|fault| fault.strike(request));
    let mut effects = vec![];
    let response = match fault {
        Some(fault) => {
            if fault.after_effect {
                route(&mut state, request, &mut effects);
            }
            fault.response
        }
        None => route(&mut state, request, &mut effects),
    };

    state.effects.extend_from_slice(&effects);
    let hook = state.hook.clone();
    drop(state);
    if let Some(hook) = hook {
        effects.iter().for_each(&*hook);
    }
    response
}

fn refuse_stranger(request: &Request) -> Option<Response> {
    let given = request.header("authorization");
    if !request.uri.path().starts_with("/api/") {
        let expected = format!("Basic {}", STANDARD.encode(format!("x-access-token:{TOKEN}")));
        let challenge = Response::new(401, "Invalid username or token.");
        return (given != Some(&expected))
            .then(|| challenge.header("www-authenticate", r#"Basic realm="GitHub""#));
    }
    match given.and_then(|value| value.strip_prefix("Bearer ").or(value.strip_prefix("token "))) {
        _ if request.header("user-agent").is_none() => Some(Response::error(403, "A User-Agent is required")),
        Some(TOKEN) => None,
        Some(_) => Some(Response::error(401, "Bad credentials")),
        None => Some(Response::not_found()),
    }
}

fn route(state: &mut State, request: &Request, effects: &mut Vec<Effect>) -> Response {
    let path: Vec<_> = request.uri.path().split('/').skip(1).collect();
    let (name, rest) = match path[..] {
        ["api", "v3", "repos", OWNER, name, ref rest @ ..] => (name, Some(rest)),
        [OWNER, name, ..] => (name.trim_end_matches(".git"), None),
        _ => return Response::not_found(),
    };
    let Some(repo) = state.repos.get_mut(name) else { return Response::not_found() };
    let Some(rest) = rest else { return smart::serve(repo, &path[2..].join("/"), request, effects) };

    let response = match (request.method.as_str(), rest) {
        ("GET", []) => {
            let allows = |method| repo.methods.contains(&method);
            let settings = json!({
                "full_name": format!("{OWNER}/{name}"),
                "allow_merge_commit": allows("merge"),
                "allow_squash_merge": allows("squash"),
                "allow_rebase_merge": allows("rebase"),
            });
            Some(Response::json(200, &settings))
        }
        ("GET", ["pulls"]) => Some(repo.list_pulls(request, &state.url)),
        ("POST", ["pulls"]) => Some(repo.open_pull(request, &state.url, effects)),
        ("GET", ["pulls", number]) => repo.number(number).map(|number| repo.get_pull(number, &state.url)),
        ("PUT", ["pulls", number, "merge"]) => {
            repo.number(number).map(|number| repo.merge(number, request, effects))
        }
        ("GET", ["issues", number, "comments"]) => {
            repo.number(number).map(|number| repo.comments(number, request))
        }
        ("POST", ["issues", number, "comments"]) => {
            repo.number(number).map(|number| repo.comment(number, request, effects))
        }
        ("GET", ["actions", "runs"]) => Some(repo.actions.list_runs(&repo.bare, request)),
        ("GET", ["actions", "runs", id, "jobs"]) => repo.actions.list_jobs(id, request),
        ("GET", ["actions", "jobs", id, "logs"]) => repo.actions.log(id).map(|_| {
            Response::new(302, "").header("location", format!("{}/{name}/{id}?signature=x", state.log_url))
        }),
        _ => None,
    };
    response.unwrap_or_else(Response::not_found)
}
