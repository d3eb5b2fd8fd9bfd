//! From a chord such as `Shift+Tab` to the browser's key events.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType};
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};

use super::{Error, Page};

const CONTROL: i64 = 2;
const META: i64 = 4;
const SHIFT: i64 = 8;
const MODIFIERS: [(&str, i64); 7] = [
    ("Alt+", 1),
    ("Control+", CONTROL),
    ("Ctrl+", CONTROL),
    ("Meta+", META),
    ("Cmd+", META),
    ("ControlOrMeta+", if cfg!(target_os = "macos") { META } else { CONTROL }),
    ("Shift+", SHIFT),
];
/// What the keys of a US keyboard type, without Shift and with it.
const SIGNS: [&str; 2] = [r"`1234567890-=[]\;',./", r#"~!@#$%^&*()_+{}|:"<>?"#];

impl Page {
    /// Presses and releases a key, named by its value (`Enter`, `a`, `é`) or by its code (`Space`, `KeyA`).
    pub(super) fn strike(&mut self, chord: &str) -> Result<(), Error> {
        let (mut name, mut held) = (chord, 0);
        while let Some((rest, bit)) =
            MODIFIERS.into_iter().find_map(|(prefix, bit)| Some((name.strip_prefix(prefix)?, bit)))
        {
            (name, held) = (rest, held | bit);
        }
        let known = definition(name);
        let key = known.map_or(name, |known| known.key);
        let sign = key.parse::<char>().ok();
        if known.is_none() && sign.is_none() {
            return Err(Error::Page(format!(
                "`{chord}` is not a key; write one such as `Enter`, `Space`, `ArrowDown` or `Control+a`"
            )));
        }
        let key = sign.filter(|_| held & SHIFT != 0).map_or_else(|| key.to_owned(), shifted);
        let typed =
            known.and_then(|known| known.text).or(sign.and(Some(&key))).filter(|_| held & !SHIFT == 0);
        let event = |kind| DispatchKeyEventParams {
            modifiers: Some(held),
            key: Some(key.clone()),
            code: known.map(|known| known.code.to_owned()),
            windows_virtual_key_code: known.map(|known| known.key_code),
            ..DispatchKeyEventParams::new(kind)
        };
        let down =
            if typed.is_some() { DispatchKeyEventType::KeyDown } else { DispatchKeyEventType::RawKeyDown };
        self.call(&DispatchKeyEventParams {
            text: typed.map(str::to_owned),
            commands: edit(held, &key).map(|command| vec![command.to_owned()]),
            ..event(down)
        })?;
        self.call(&event(DispatchKeyEventType::KeyUp)).map(drop)
    }
}

/// The main keyboard comes before the number pad, and a key's plain sign before the one above it.
fn definition(name: &str) -> Option<&'static KeyDefinition> {
    // The table has the pad as it is with Num Lock off.
    let name = match name.strip_prefix("Numpad") {
        Some("Decimal") => ".",
        Some(digit) if digit.len() == 1 => digit,
        _ => name,
    };
    let by_value = USKEYBOARD_LAYOUT.iter().filter(|known| known.key == name);
    let by_code = USKEYBOARD_LAYOUT.iter().filter(|known| known.code == name);
    by_value
        .min_by_key(|known| known.code.starts_with("Numpad"))
        .or_else(|| by_code.min_by_key(|known| SIGNS[1].contains(known.key)))
}

fn shifted(sign: char) -> String {
    let above = SIGNS[0].find(sign).and_then(|at| SIGNS[1].get(at..=at));
    above.map_or_else(|| sign.to_uppercase().collect(), str::to_owned)
}

/// On macOS the system, and not the page, turns these chords into edits. Naming the edit makes a plan mean the
/// same on every machine.
fn edit(held: i64, key: &str) -> Option<&'static str> {
    match (held & !SHIFT, held & SHIFT != 0, key.to_ascii_lowercase().as_str()) {
        (CONTROL | META, false, "a") => Some("selectAll"),
        (CONTROL | META, false, "c") => Some("copy"),
        (CONTROL | META, false, "x") => Some("cut"),
        (CONTROL | META, false, "v") => Some("paste"),
        (CONTROL | META, false, "z") => Some("undo"),
        (CONTROL | META, true, "z") => Some("redo"),
        _ => None,
    }
}
