use workhorse_engine::Result;

use super::Editor;

fn with_root(text: &str, root: &str) -> Result<String> {
    let mut yaml = Editor::new(text)?;
    yaml.add_to_list(&["ws", "roots"], &[root.into()])?;
    Ok(yaml.into_text())
}

#[test]
fn an_item_is_added_in_the_style_of_its_surroundings() {
    let cases = [
        ("", "ws:\n  roots:\n    - web\n"),
        ("# Ours.", "# Ours.\nws:\n  roots:\n    - web\n"),
        ("---\n", "---\nws:\n  roots:\n    - web\n"),
        ("a: 1 # one\n\n# End.\n", "a: 1 # one\nws:\n  roots:\n    - web\n\n# End.\n"),
        ("%YAML 1.1\n---\na: 1\n...\n", "%YAML 1.1\n---\na: 1\nws:\n  roots:\n    - web\n...\n"),
        ("a: |\n  ws:\n  # text\n", "a: |\n  ws:\n  # text\nws:\n  roots:\n    - web\n"),
        ("ws:\n    type: mono", "ws:\n    type: mono\n    roots:\n        - web"),
        ("ws: # later\nb: 2\n", "ws: # later\n  roots:\n    - web\nb: 2\n"),
        ("ws: ~\n", "ws: {roots: [web]}\n"),
        ("ws: &ws\n  roots: []\n", "ws: &ws\n  roots: [web]\n"),
        ("ws:\n  roots:\n  - api # ours\n  b: 2\n", "ws:\n  roots:\n  - api # ours\n  - web\n  b: 2\n"),
        (
            "'ws' :\n  roots:\n    # one\n    - 'api'\n",
            "'ws' :\n  roots:\n    # one\n    - 'api'\n    - 'web'\n",
        ),
        ("ws:\n  roots: api # ours\n", "ws:\n  roots: [api, web] # ours\n"),
        ("ws:\n  roots: [ \"a]\", it's ] # [x]\n", "ws:\n  roots: [ \"a]\", it's, web ] # [x]\n"),
        ("ws:\n  roots: [\n    api # ours\n  ]\n", "ws:\n  roots: [\n    api, # ours\n    web\n  ]\n"),
        ("ws:\n  roots: [\n    api,\n  ]\n", "ws:\n  roots: [\n    api,\n    web,\n  ]\n"),
        ("ws: {a: 'x, y', b: [1]}\n", "ws: {a: 'x, y', b: [1], roots: [web]}\n"),
        (r#"{"ws":{"roots":["api"]}}"#, r#"{"ws":{"roots":["api", "web"]}}"#),
        ("\u{feff}ws:\r\n  roots:\r\n    - é\r\n", "\u{feff}ws:\r\n  roots:\r\n    - é\r\n    - web\r\n"),
    ];
    for (before, after) in cases {
        assert_eq!(
            with_root(before, "web").map_err(|why| format!("{why:#}")).as_deref(),
            Ok(after),
            "{before:?}"
        );
        assert_eq!(with_root(after, "web").unwrap(), after);
    }
}

#[test]
fn text_stays_text() {
    for root in ["no", "1.0", "*.csproj", "a: b", "#x", "a\nb"] {
        let quoted = serde_json::to_string(root).unwrap();
        assert_eq!(with_root("ws: {roots: []}", root).unwrap(), format!("ws: {{roots: [{quoted}]}}"));
    }
}

#[test]
fn an_edit_that_would_change_anything_else_is_refused() {
    for text in ["ws: &w\n  roots: [api]\nother: *w\n", "ws: mono\n", "- a\n"] {
        assert!(with_root(text, "web").is_err(), "{text:?}");
    }
    let refusal = format!("{:#}", with_root("a: &a [api]\nws:\n  roots: *a\n", "web").unwrap_err());
    assert!(refusal.contains("write `ws.roots: [api, web]` into it yourself"), "{refusal}");
}
