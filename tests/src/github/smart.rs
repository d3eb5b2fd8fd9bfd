//! Git's smart HTTP, served by git's own CGI program.

use std::io::{Seek, Write};

use super::bare::git_command;
use super::http::{Request, Response};
use super::{Effect, RepoState};

pub(super) fn serve(repo: &RepoState, path: &str, request: &Request, effects: &mut Vec<Effect>) -> Response {
    let mut body = tempfile::tempfile().unwrap();
    body.write_all(&request.body).and_then(|()| body.rewind()).unwrap();
    let mut backend = git_command(repo.bare.path());
    backend.arg("http-backend").stdin(body).env("GIT_PROJECT_ROOT", repo.bare.path()).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("PATH_INFO", &format!("/{path}")),
        ("REQUEST_METHOD", request.method.as_str()),
        ("QUERY_STRING", request.uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", request.header("content-type").unwrap_or_default()),
        ("HTTP_CONTENT_ENCODING", request.header("content-encoding").unwrap_or_default()),
        ("HTTP_GIT_PROTOCOL", request.header("git-protocol").unwrap_or_default()),
    ]);

    let before = (path == "git-receive-pack").then(|| repo.bare.heads());
    let output = backend.output().unwrap().stdout;
    if let Some(before) = before {
        let moved = repo.bare.heads().into_iter().filter(|(branch, sha)| before.get(branch) != Some(sha));
        effects.extend(moved.map(|(branch, _)| Effect::Pushed { repo: repo.name.clone(), branch }));
    }

    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let headers = || str::from_utf8(&output[..end]).unwrap().lines().filter_map(|line| line.split_once(": "));
    let status =
        headers().find(|(name, _)| *name == "Status").map_or(200, |(_, line)| line[..3].parse().unwrap());
    headers().fold(Response::new(status, &output[end + 4..]), |response, (name, value)| {
        response.header(name, value)
    })
}
