//! QA against a real Chromium, and beside Python ostler.

mod accidents;
mod browser;
mod coder;
mod interop;
mod web_story;
