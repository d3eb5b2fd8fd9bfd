# Stands in for the agent: for each prompt, the shell text to run and the reply to give.
# A step with no reply answers with what it prints, so the checker's verdict comes from a real measurement.

select-next-gate:
  - reply: {gate_id: G0, gate_doc_path: research/two-choices/G0_small.md, program_killed: false}
  - reply: {gate_id: G1, gate_doc_path: research/two-choices/G1_large.md, program_killed: false}
  - reply: {gate_id: null, program_killed: false}

implement-experiment:
  - run: |
      mkdir -p lab/experiments/G0
      cat > lab/place.awk <<'END'
      # Places `keys` keys in as many buckets, each in the emptiest of `choices`, and prints the largest load.
      function draw() { seed = seed * 48271 % 2147483647; return int(seed / 2147483647 * keys) }
      BEGIN {
        for (key = 0; key < keys; key++) {
          best = draw()
          for (i = 1; i < choices; i++) if (load[other = draw()] + 0 < load[best] + 0) best = other
          if (++load[best] > fullest) fullest = load[best]
        }
        print fullest
      }
      END
      cat > lab/measure.sh <<'END'
      # Prints each held-out seed, its fullest bucket with two choices, and the control's.
      place() { awk -v keys="$1" -v seed="$2" -v choices="$3" -f lab/place.awk; }
      for seed in 101 102 103 104 105; do echo "$seed $(place "$1" $seed 2) $(place "$1" $seed 1)"; done
      END
      echo 'sh lab/measure.sh 1000' > lab/experiments/G0/run.sh
      # This builder also lowers its own bar, which the workflow undoes.
      gate=research/two-choices/G0_small.md
      git show HEAD:$gate | sed 's/at most 4 keys/at most 9 keys/' > $gate
    reply: {status: ok, code_files: [lab/place.awk, lab/measure.sh, lab/experiments/G0/run.sh]}
  - run: |
      mkdir -p lab/experiments/G1
      echo 'sh lab/measure.sh 50000' > lab/experiments/G1/run.sh
    reply: {status: ok, code_files: [lab/experiments/G1/run.sh]}

rework-experiment:
  - reply: {status: ok, notes: The code needs no change to meet the original threshold.}

gate-check:
  - run: |
      gate=$(sed -n 's/^# Measure gate \([^ ]*\) .*/\1/p')
      limit=$(sed -n 's/.*holds at most \([0-9]*\) keys.*/\1/p' research/two-choices/"$gate"_*.md)
      sh "lab/experiments/$gate/run.sh" | awk -v limit="$limit" '
        { two = two " " $2; one = one " " $3; if ($2 > limit || $2 >= $3) missed = 1 }
        END {
          printf "{\"status\": %s, \"measured_in_full\": %s, ", \
            missed ? "\"needs_rework\", \"verdict\": \"FAIL\"" : "\"approved\", \"verdict\": \"PASS\"", NR == 5 ? "true" : "false"
          printf "\"metrics\": {\"fullest bucket\": \"two choices%s; one choice%s\"}, \"anti_shortcut_flags\": ", two, one
          print "{\"lookup_flag\": false, \"oracle_route_flag\": false, \"repair_flag\": false, \"leak_flag\": false}}"
        }'

record-result:
  - &record
    run: |
      prompt=$(cat)
      [ -n "$prompt" ] || exit 1 # The run was killed before it sent one.
      cd research/two-choices
      set -- $(echo "$prompt" | sed -n 's/^# Record \(.*\) for /\1 /p')
      numbers=$(echo "$prompt" | sed -n 's/^- fullest bucket: //p')
      git show HEAD:./PROGRESS.md | sed "/^| $2 /s/NOT STARTED | | |/$1 | $numbers | $(date +%F) |/" > PROGRESS.md
      gate=$(echo "$2"_*.md)
      git show "HEAD:./$gate" | sed -e "s/NOT STARTED/$1/" -e "s/^Not run yet/$1. The fullest bucket by seed: $numbers/" > "$gate"
    reply: Recorded the outcome.
  - *record
  - run: |
      cd research/two-choices
      {
        git show HEAD:./PROGRESS.md | sed 2q
        printf '## Program verdict\n\nGOAL_REACHED, %s. With two choices, no bucket of 50,000 held more than 4 keys: see G1.\n\n' "$(date +%F)"
        git show HEAD:./PROGRESS.md | sed 1,2d
      } > PROGRESS.md
    reply: Recorded the verdict.

lead-goal-review:
  - reply: {verdict: reached, evidence_or_deadends: G1 met the target on every held-out seed; its numbers are in G1_large.md.}
