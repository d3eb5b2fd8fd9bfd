//! Stderr, with a footer that is drawn again below whatever is written.

use std::sync::{Mutex, PoisonError};

use workhorse_runs::words::plain;

use super::stderr::send;

/// The footer as it is on the screen. The cursor rests at its top, so that one erase removes it even
/// after the window was resized or a key was echoed.
static FOOTER: Mutex<String> = Mutex::new(String::new());

const ERASE_DOWN: &str = "\r\x1b[J";

/// Writes lines above the footer.
pub(super) fn write(text: &str) {
    let text = plain(text);
    let footer = FOOTER.lock().unwrap_or_else(PoisonError::into_inner);
    let erase = if footer.is_empty() { "" } else { ERASE_DOWN };
    send(&format!("{erase}{text}\n{footer}"));
}

/// Replaces the footer. No lines removes it.
pub(super) fn set_footer(lines: &[String]) {
    let size = rustix::termios::tcgetwinsize(std::io::stderr()).ok().filter(|size| size.ws_col > 0);
    let (columns, most) = size.map_or((80, 24), |size| (size.ws_col.into(), usize::from(size.ws_row)));
    let rows: Vec<String> =
        lines.iter().take(most.saturating_sub(2)).map(|line| row(line, columns)).collect();
    // Wrapping is off while they are drawn, so that wide characters cannot add a row.
    let drawn = match rows.len() {
        0 => String::new(),
        height => format!("\x1b[?7l\n{}\x1b[?7h\x1b[{height}A\r", rows.join("\n")),
    };
    let mut footer = FOOTER.lock().unwrap_or_else(PoisonError::into_inner);
    if *footer != drawn {
        send(&format!("{ERASE_DOWN}{drawn}"));
        *footer = drawn;
    }
}

fn row(line: &str, columns: usize) -> String {
    let line = plain(line).replace(['\n', '\t'], " ");
    if line.chars().count() <= columns {
        line
    } else {
        line.chars().take(columns - 1).chain(['…']).collect()
    }
}
