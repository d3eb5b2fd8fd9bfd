# What the agent does in `cargo xtask demo`. Each step runs its shell text in the task's worktree, and then replies.
# Every step can be run twice, because a turn that a crash cuts short starts again.
task-build:
  - run: |
      sed -e '/words) flag/d' -e 's/tally.sh lines FILE/tally.sh lines|words FILE/' -e '/lines) flag=-l/a\
      \    words) flag=-w ;;' tally.sh > edited && mv edited tally.sh
      sed 's/lines FILE/lines|words FILE/' README.md > edited && mv edited README.md
      grep -q three-words test.sh || printf '%s\n' "expect three-words 3 words 'one two\\nthree\\n'" >> test.sh
    reply:
      status: done
      kind: feat
      subject: count words
      body: Counting lines alone says little about the length of prose.
      criteria:
        - text: "`tally.sh words FILE` prints the number of words."
          proof: sh test.sh three-words
      assumptions:
        - Words are separated by white space, as `wc` has it.
task-review:
  - reply:
      status: approved
