use super::expect;
use crate::check::PROMPTS;

#[test]
fn turns_prompts_and_snapshots_go_together() {
    expect(
        PROMPTS,
        r#"
=== crates/workflows/author/src/lib.rs
#[turn(prompt = "surveyor/plan", reply = Plan)]
struct Whole;
#[workhorse_engine::turn(reply = Vec<Note>, prompt = "unseen")]
struct Unseen;
#[turn(prompt = "absent", reply = Plan)] // !! there is no prompt `absent`
struct Absent;
#[turn(prompt = "_rules", reply = Plan)] // !! a partial cannot be
struct Partial;
#[cfg(test)]
#[turn(prompt = "unasked", reply = Plan)]
struct OnlyInTests;
=== crates/workflows/author/src/snapshots/surveyor__plan.snap
=== crates/workflows/author/src/snapshots/unasked.snap
=== prompts/author/surveyor/plan.md
=== prompts/author/unseen.md
Text !! src/snapshots/unseen.snap
=== prompts/author/unasked.md
Text !! no turn names this prompt
=== prompts/coder/absent.md
Another workflow's !! no turn names !! no snapshot
=== prompts/author/_rules.md
=== prompts/partials/format.md
"#,
    );
}

#[test]
fn a_prompt_names_no_skill_and_no_stack() {
    expect(
        PROMPTS,
        r#"
=== prompts/partials/rules.md
{{ skill_command(name="testing") }} !! `skill_command` names a skill
{% if has_skill (name="testing") %}{% endif %} !! has_skill
Read .claude/skills/acme-web/SKILL.md. !! names a skill
Run `flutter test`. !! `flutter` names a stack
Skills are in {{ skill_dir() }}; go on and react to what they say.
"#,
    );
}

#[test]
fn tags_are_literal_and_known() {
    expect(
        PROMPTS,
        r#"
=== prompts/partials/rules.md
{{ find_by_tags(tags=["web", 'tests']) or "(none)" }}
{{ find_by_tags(tags=["web", "react"]) }} !! `react` is not a known tag
{{ find_by_tags(tags=wanted) }} !! not known before
{{ find_by_tags(tags=["web"] | concat(with=more)) }} !! not known before
{%- for layer in ["web", "desktop"] -%}
  {% for key, value in services %}{% endfor %}
  {% set found =
     find_by_tags(tags=[layer, "qa"]) %} !! `desktop` is not a known tag
  {% for layer in layers %}{{ find_by_tags(tags=[layer]) }}{% endfor %} !! not known before
{%- endfor %}
{{ find_by_tags(tags=[layer]) }} !! not known before
{# find_by_tags(tags=["a"]) #} {% raw %}{{ find_by_tags(tags=["b"]) }}{% endraw %}
"#,
    );
}
