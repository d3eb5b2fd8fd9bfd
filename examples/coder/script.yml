# Stands in for the agent: for each prompt, the shell text to run and the reply to give.
# Every step can be run twice, because a turn that a crash cuts short starts again.

plan-story:
  - run: |
      mkdir -p docs/specs/count-words
      cat > docs/specs/count-words/plan.md <<'END'
      # Plan: count words

      ## 1. Summary

      Add a `words` command beside `lines` in `tally.sh`, with a test for each criterion.
      END
    reply: {status: done, summary: Add a words command beside lines.}

check-code-reuse:
  - reply: {status: ok, summary: Nothing counts words yet.}

implement-plan:
  - run: |
      git show HEAD:tally.sh | sed -e 's/ lines FILE/ lines|words FILE/' -e '/lines) flag/{p;s/lines/words/;s/-l/-w/;}' > tally.sh
      git show HEAD:test.sh > test.sh
      cat >> test.sh <<'END'
      expect 3 words 'one two\nthree\n'
      expect 0 words ''
      END
    reply: {status: done, notes: Added the command and two tests.}

code-review:
  - reply: {status: clean, findings_summary: No defects.}

code-reuse:
  - reply: {status: clean, findings_summary: Nothing is written twice.}

review-implementation:
  - run: printf '# Review\n\nApproved. Each criterion has a test in `test.sh`.\n' > docs/specs/count-words/review.md
    reply: {status: approved, notes: Both criteria are met and tested.}

document-story:
  - run: |
      git show HEAD:docs/features/tally/cli.md | sed '/^### words/,$d' > docs/features/tally/cli.md
      cat >> docs/features/tally/cli.md <<'END'

      ### words

      - usage: `sh tally.sh words FILE`
      - does:
        - Prints the number of words in the file.
      - code: `tally.sh`
      END
    reply: {status: documented, nodes: ["docs/features/tally/cli.md#words"], notes: Added the words command.}

review-story-documentation:
  - reply: {status: approved, notes: The page matches the code.}

plan-qa:
  - run: |
      cat > docs/specs/count-words/qa-plan.yml <<'END'
      version: 2
      run_id: count-words-1
      story: count-words
      targets: {cli: {driver: command}}
      scenarios:
        - id: counts-words
          target: cli
          mechanism: live
          covers: ["ac:1"]
          actions:
            - do: command
              cmd: printf 'one two\nthree\n' > '{{qa_dir}}/three.txt'; echo "[$(sh tally.sh words '{{qa_dir}}/three.txt')]"
              assert_contains: "[3]"
              out: qa/steps/three.txt
        - id: empty-file
          target: cli
          mechanism: live
          covers: ["ac:2"]
          actions:
            - do: command
              cmd: touch '{{qa_dir}}/empty.txt'; echo "[$(sh tally.sh words '{{qa_dir}}/empty.txt')]"
              assert_contains: "[0]"
              out: qa/steps/empty.txt
      END
    reply: {notes: One scenario for each criterion.}

review-qa-plan:
  - reply: {disposition: approved, notes: A wrong count would fail either scenario.}

qa-story:
  - run: printf '# QA\n\nThe run passed. What the command printed is in `qa/steps/`.\n' > docs/specs/count-words/qa.md
    reply: {disposition: confirmed, failure_class: none, objective_reached: true, notes: Both scenarios ran the command.}

audit-qa:
  - reply: {verdict: stands, refutation_class: none, notes: The saved output shows both counts.}
