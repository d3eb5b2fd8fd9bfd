# Stands in for the agent on any story that repo/plan.sh wrote. A step finds the story's slug in its prompt.

plan-story:
  - run: |
      story=$(sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)
      mkdir -p "docs/specs/$story"
      printf '# Plan\n\n## 1. Summary\n\nWrite the note of %s.\n' "$story" > "docs/specs/$story/plan.md"
    reply: {status: done, summary: Write the note.}

check-code-reuse:
  - reply: {status: ok}

implement-plan:
  - run: |
      story=$(sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)
      mkdir -p notes
      echo "$story" > "notes/$story.md"
    reply: {status: done, notes: Wrote the note.}

code-review:
  - reply: {status: clean}

code-reuse:
  - reply: {status: clean}

review-implementation:
  - reply: {status: approved, notes: The note is there.}

document-story:
  - reply: {status: not_required, notes: A note changes no behaviour.}

review-story-documentation:
  - reply: {status: approved, notes: Nothing is missing.}

plan-qa:
  - run: |
      story=$(sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)
      cat > "docs/specs/$story/qa-plan.yml" <<END
      version: 2
      run_id: $story-1
      story: $story
      targets: {cli: {driver: command}}
      scenarios:
        - id: note
          target: cli
          mechanism: live
          covers: ["ac:1"]
          actions:
            - {do: command, cmd: "cat ../*/notes/$story.md", assert_contains: $story, out: qa/steps/note.txt}
      END
    reply: {notes: One scenario reads the note.}

review-qa-plan:
  - reply: {disposition: approved}

qa-story:
  - reply: {disposition: confirmed, failure_class: none, objective_reached: true}

audit-qa:
  - reply: {verdict: stands, refutation_class: none}
