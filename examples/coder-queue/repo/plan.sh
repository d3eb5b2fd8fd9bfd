# Queues an epic whose stories each ask for a note: sh plan.sh 0001-cart add-item remove-item
set -e
epic=$1 && shift
folder=docs/epics/$epic
mkdir -p "$folder"
[ -e docs/epics/index.md ] || printf '# Epics\n\n' > docs/epics/index.md
echo "- [$epic]($epic/epic.md)" >> docs/epics/index.md
printf -- '---\ntype: epic\ntitle: The %s epic\nstatus: planned\n---\n# Epic: %s\n\n## Stories\n' \
    "${epic#*-}" "$epic" > "$folder/epic.md"
for story; do
    printf '\n### %s\n- title: Note %s\n- depends on: (none)\n' "$story" "$story" >> "$folder/epic.md"
    mkdir -p "$folder/stories/$story"
    cat > "$folder/stories/$story/story.md" <<END
---
type: story
slug: $story
status: Not started
---
# Story: Note $story

## Context

Every story leaves a note.

## Acceptance Criteria

- \`notes/$story.md\` names the story.

## Implementation Status

- **Status**: Not started
END
done
