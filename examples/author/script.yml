# Stands in for the agent: for each prompt, the shell text to run and the reply to give.
# Every step can be run twice, because a turn that a crash cuts short starts again.

decompose-epics:
  - run: |
      epic() {
        file="$(ostler path epic "$1")/epic.md"
        [ -f "$file" ] || ostler create epic "$1" --title "$2"
        file="$(ostler path epic "$1")/epic.md"
        if ! grep -q '^## Goal' "$file"; then
          { sed '/^## Seeds/,$d' "$file"; printf '## Goal\n\n%s\n\n## Seeds\n\n## Stories\n' "$3"; } > "$file.new"
          mv "$file.new" "$file"
        fi
        ostler todo list | grep -q "$1" || ostler todo add "$1"
      }
      epic counting "More to count" 'Count words (`count-words`) and bytes (`count-bytes`) as easily as lines.'
      epic pipes "Work in a pipeline" 'Count what another command prints (`read-standard-input`).'
    reply: {status: complete, notes: Two epics. Counting comes first.}

review-epics:
  - reply: {status: approved, notes: Each open item is placed once.}

write-epic:
  - run: |
      ostler seed add counting words --status researched --backing tally.sh \
        --summary 'Count the words of a file. An empty file has 0.' --source-bullet '[count-words] Count words'
      ostler seed add counting bytes --status researched --backing tally.sh \
        --summary 'Count the bytes of a file.' --source-bullet '[count-bytes] Count bytes'
    reply: {status: complete, notes: One seed for each count.}
  - run: |
      ostler seed add pipes stdin --status researched --backing tally.sh \
        --summary 'Count standard input when no file is named.' \
        --source-bullet '[read-standard-input] Read standard input when no file is named'
    reply: {status: complete, notes: One seed.}

split-stories:
  - run: |
      ostler create story counting count-words --title 'Count words' --covers words
      ostler create story counting count-bytes --title 'Count bytes' --covers bytes
    reply: {status: complete, no_new_screen: [count-words, count-bytes]}
  - run: ostler create story pipes read-stdin --title 'Count standard input' --covers stdin
    reply: {status: complete, no_new_screen: [read-stdin]}

review-coverage:
  - reply: {status: ok, notes: Each story can be tested alone.}

write-story:
  - run: |
      case "$(sed -n 1p)" in
        *count-words*)
          epic=counting slug=count-words
          context='A writer wants the length of a draft, and `tally` counts only lines. Seed: `words`.'
          criteria='- `sh tally.sh words FILE` prints `3` for a file that holds `one two three`.
      - It prints `0` for an empty file.' ;;
        *count-bytes*)
          epic=counting slug=count-bytes
          context='Someone with an upload limit wants the size of a file. Seed: `bytes`.'
          criteria='- `sh tally.sh bytes FILE` prints `4` for a file that holds `abc` and a line break.
      - It prints `0` for an empty file.' ;;
        *)
          epic=pipes slug=read-stdin
          context='`tally` needs a file, so it cannot end a pipeline. Seed: `stdin`.'
          criteria='- `echo one two | sh tally.sh words` prints `2`.
      - With a file named, standard input is not read.' ;;
      esac
      file="$(ostler path story $epic $slug)"
      {
        sed '/^## Context/,$d' "$file"
        printf '## Context\n\n%s\n\n## Acceptance Criteria\n\n%s\n\n' "$context" "$criteria"
        sed -n '/^## Implementation Status/,$p' "$file"
      } > "$file.new"
      mv "$file.new" "$file"
    reply: {status: written, notes: Two criteria.}

audit-story:
  - reply:
      findings: []
      delivered:
        - {key: count-words, criterion: "`sh tally.sh words FILE` prints `3` for a file that holds `one two three`."}
        - {key: count-words.1, criterion: "It prints `0` for an empty file."}
        - {key: count-bytes, criterion: "`sh tally.sh bytes FILE` prints `4` for a file that holds `abc` and a line break."}
        - {key: read-standard-input, criterion: "`echo one two | sh tally.sh words` prints `2`."}
      notes: Checked against the seed and tally.sh.
