//! What each address gives.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Form, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use serde::Deserialize;
use workhorse_engine::exhibit::Image;
use workhorse_runs::{STYLE, words};

use crate::act::Action;
use crate::{PageState, access, page};

pub(crate) fn all(state: Arc<PageState>) -> Router {
    let asset = |kind: &'static str, text: String| get(async move || ([(header::CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", get(show))
        .route("/image", get(image))
        .route("/act", post(act))
        .route("/page.css", asset("text/css; charset=utf-8", [STYLE, include_str!("page.css")].concat()))
        .route("/page.js", asset("text/javascript; charset=utf-8", include_str!("page.js").into()))
        .layer(middleware::from_fn_with_state(state.clone(), access::guard))
        .with_state(state)
}

async fn show(State(state): State<Arc<PageState>>) -> Response {
    answer(StatusCode::INTERNAL_SERVER_ERROR, move || page::render(&state).map(Html)).await
}

async fn act(State(state): State<Arc<PageState>>, Form(action): Form<Action>) -> Response {
    answer(StatusCode::CONFLICT, move || action.apply(&state)).await
}

#[derive(Deserialize)]
struct Picture {
    run: String,
    name: String,
}

/// Only a file that one of the run's exhibits lists.
async fn image(State(state): State<Arc<PageState>>, Query(wanted): Query<Picture>) -> Response {
    answer(StatusCode::NOT_FOUND, move || {
        let run = state.run(&wanted.run)?;
        let mut files = run.work.iter().flat_map(|work| &work.exhibit.images).map(|(_, file)| file);
        let file = files.find(|file| file.file_name().is_some_and(|name| *name == *wanted.name));
        let Image { format, bytes } = Image::read(file.context("the run has no such image")?)?;
        Ok(([(header::CONTENT_TYPE, format!("image/{format}"))], bytes))
    })
    .await
}

/// Does work that blocks. An error is given as plain text, with this status.
async fn answer<T: IntoResponse + Send + 'static>(
    on_error: StatusCode,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(work).await.unwrap_or_else(|lost| Err(lost.into())) {
        Ok(reply) => reply.into_response(),
        Err(error) => (on_error, words::plain(&format!("{error:#}"))).into_response(),
    }
}
