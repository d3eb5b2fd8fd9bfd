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
