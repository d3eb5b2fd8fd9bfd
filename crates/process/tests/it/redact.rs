use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use workhorse_process::{Redactor, Secret, redact, secrets_in};

#[test]
fn a_known_secret_is_hidden_in_every_encoding() {
    let value = "p@ss \"word\"/1234";
    let _known = Secret::new(value);
    assert_eq!(redact(&format!("<{value}>")), "<••••>");
    assert_eq!(redact("?t=p%40ss%20%22word%22%2F1234&"), "?t=••••&");
    assert_eq!(redact("t=p%40ss+%22word%22%2F1234"), "t=••••");
    assert_eq!(redact(&serde_json::to_string(value).unwrap()), "\"••••\"");
    for user in ["", "a", "ab", "x-access-token:"] {
        assert!(redact(&STANDARD.encode(format!("{user}{value}!"))).contains("••••"), "after {user:?}");
    }
}

#[test]
fn token_shapes_are_hidden_and_words_are_not() {
    let body = "A1b2C3d4E5f6G7h8I9j0";
    for prefix in ["sk-ant-", "ghp_", "github_pat_", "hvs.", "AKIA"] {
        assert_eq!(redact(&format!(r"key={prefix}{body} a\n{prefix}{body}")), r"key=•••• a\n••••");
    }
    let prose = "see task-list-of-everything-to-do and sk-learn in 02-add-sk-locale-to-the-menu";
    assert_eq!(redact(prose), prose);
}

#[test]
fn no_colour_or_escape_keeps_a_token_in_sight() {
    let body = "A1b2C3d4E5f6G7h8I9j0";
    for before in ["\x1b[32m", "key\x1b[1;38;5;2m", "\x1b[K", "\x1b(B", r"\u001b[32m", "t%3D", r"\u0022"] {
        assert_eq!(redact(&format!("{before}ghp_{body}\x1b[0m")), format!("{before}••••\x1b[0m"));
    }
    assert_eq!(redact(&format!("é \x1b[31mghp_\x1b[m\x1b[K{body} é")), "é \x1b[31m•••• é");
    let prose = "\x1b[32mtask-List-of-everything-to-do\x1b[0m\x1b";
    assert_eq!(redact(prose), prose);
}

#[test]
fn a_redactor_hides_short_and_overlapping_secrets() {
    let mut redactor = Redactor::new();
    for value in ["1234", "3456", ""] {
        redactor.add(&Secret::new(value));
    }
    assert_eq!(redactor.redact("pin 123456."), "pin ••••.");
    assert_eq!(redact("pin 1234"), "pin 1234");
}

fn secrets_among(vars: &[(&str, &str)]) -> Vec<String> {
    let vars = vars.iter().map(|(name, value)| (name.into(), value.into())).collect();
    secrets_in(&vars).iter().map(|secret| secret.expose().to_owned()).collect()
}

#[test]
fn a_variable_holds_a_secret_by_its_name_or_in_a_url() {
    let vars = [
        ("DATABASE_URL", "postgres://shop:in-the-url@db/shop"),
        ("PGPASSWORD", "supersecret\n"),
        ("stripe_key", "Zq7Zq7Zq7"),
    ];
    assert_eq!(secrets_among(&vars), ["supersecret", "Zq7Zq7Zq7", "in-the-url"]);
}

#[test]
fn a_short_or_ordinary_value_is_no_secret() {
    let vars = [
        ("A_TOKEN", "1234567"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("SORT_KEY", "created_at"),
        ("SSH_KEY", env!("CARGO_MANIFEST_DIR")),
        ("PWD", "/srv/bookshop"),
        ("DB_PASSWORD", "bookshop"),
        ("HOMEPAGE", "https://example.com:8443/a:b@c"),
    ];
    assert_eq!(secrets_among(&vars), [""; 0]);
}
