//! What every request goes through: the log, the token, the faults, the route and the hook.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::http::{Request, Response};
use super::{Effect, Exchange, OWNER, Protection, Shared, State, TOKEN, graphql, lock, smart};

pub(super) fn serve(shared: &Shared, request: &Request) -> Response {
    let (line, guard) = (format!("{} {}", request.method, request.uri), lock(shared).guard.clone());
    let is_query = request.field("query").is_some_and(|query| query.starts_with("query"));
    let writes = request.method != "GET" && !is_query && !line.ends_with("git-upload-pack");
    if guard.is_some_and(|lets_through| writes && !lets_through(&line)) {
        return Response::error(503, "Unavailable");
    }
    let mut state = lock(shared);
    state.requests.push(line);
    if let Some(refusal) = refuse_stranger(request) {
        return refusal;
    }
    let fault = state.faults.iter_mut().find_map(|fault| fault.strike(request));
    let mut effects = vec![];
    let response = if let Some(fault) = fault {
        if fault.after_effect {
            route(&mut state, request, &mut effects);
        }
        fault.response
    } else {
        let response = route(&mut state, request, &mut effects);
        let [sent, reply] =
            [&request.body[..], &response.body].map(|it| serde_json::from_slice(it).unwrap_or_default());
        let (method, uri, status) = (request.method.to_string(), request.uri.to_string(), response.status);
        state.exchanges.extend(uri.starts_with("/api/").then(|| Exchange {
            method,
            uri,
            sent,
            status,
            reply,
        }));
        response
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
        ["api", "graphql"] => {
            return graphql::serve(state, request, effects).unwrap_or_else(Response::not_found);
        }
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
        ("GET", ["rules", "branches", _]) => {
            let squash_only =
                json!({"type": "pull_request", "parameters": {"allowed_merge_methods": ["squash"]}});
            let rules = Vec::from_iter((repo.protection == Protection::SquashOnly).then_some(squash_only));
            Some(request.page(&rules, |page| json!(page)))
        }
        ("GET", ["commits", sha, "statuses"]) => {
            Some(request.page(&repo.actions.statuses_of(sha), |page| json!(page)))
        }
        ("GET", ["commits", sha, "check-runs"]) => Some(repo.actions.list_checks(sha, request)),
        ("GET", ["actions", "workflows"]) => {
            let off = [json!({"path": ".github/workflows/off.yml", "state": "disabled_manually"})];
            Some(request.page(&off, |page| json!({"total_count": 1, "workflows": page})))
        }
        ("POST", ["actions", "runs", id, "rerun-failed-jobs"]) => repo.actions.run_again(id).map(|()| {
            effects.push(Effect::RanAgain { repo: name.into() });
            Response::json(201, &json!({}))
        }),
        ("GET", ["actions", "runs"]) => Some(repo.actions.list_runs(&repo.bare, request)),
        ("GET", ["actions", "runs", id, "jobs"]) => repo.actions.list_jobs(id, request),
        ("GET", ["actions", "jobs", id, "logs"]) => repo.actions.log(id).map(|_| {
            Response::new(302, "").header("location", format!("{}/{name}/{id}?signature=x", state.log_url))
        }),
        _ => repo.route_talk(request, rest, effects),
    };
    response.unwrap_or_else(Response::not_found)
}
