//! `notes-server PORT`: serves the `web/` folder of the current directory, and keeps a list of notes in memory.

use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

type Notes = Arc<Mutex<Vec<Value>>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port: u16 = std::env::args().nth(1).ok_or("usage: notes-server PORT")?.parse()?;
    let app =
        Router::new().route("/api/notes", get(list).post(add)).fallback(file).with_state(Notes::default());
    Ok(axum::serve(tokio::net::TcpListener::bind(("127.0.0.1", port)).await?, app).await?)
}

async fn list(State(notes): State<Notes>) -> Json<Vec<Value>> {
    Json(notes.lock().unwrap_or_else(PoisonError::into_inner).clone())
}

/// A note with no title is a crash rather than a refusal, so that a bug in the page can cause a 5xx.
async fn add(State(notes): State<Notes>, Json(note): Json<Value>) -> (StatusCode, Json<Value>) {
    let Some(title) = note["title"].as_str() else {
        return (StatusCode::INTERNAL_SERVER_ERROR, Json(json!({"error": "title is null"})));
    };
    let mut notes = notes.lock().unwrap_or_else(PoisonError::into_inner);
    let note = json!({"id": notes.len() + 1, "title": title});
    notes.push(note.clone());
    (StatusCode::CREATED, Json(note))
}

async fn file(uri: Uri) -> Result<impl IntoResponse, StatusCode> {
    let name =
        Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let kind = match name.rsplit_once('.') {
        Some((stem, "html")) if !stem.contains('/') => "text/html; charset=utf-8",
        Some((stem, "js")) if !stem.contains('/') => "text/javascript",
        _ => return Err(StatusCode::NOT_FOUND),
    };
    let content = fs_err::read(format!("web/{name}")).map_err(|_| StatusCode::NOT_FOUND)?;
    Ok(([(header::CONTENT_TYPE, kind)], content))
}
