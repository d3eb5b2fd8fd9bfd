//! QA against a real Chromium, and beside Python ostler.

mod browser;
mod interop;
mod web_story;
