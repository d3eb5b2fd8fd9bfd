# Stands in for `claude`. It does what steps/<prompt>.sh says and prints steps/<prompt>.json, unless trouble is due.
case " $* " in *" -p "*) ;; *) echo '2.1.358 (Claude Code)'; exit ;; esac
night=$HOME/night turn=$WORKHORSE_NODE_ID prompt=$(cat)
story=$(printf %s "$prompt" | sed -n 's|.*/stories/\([^/]*\)/story.md.*|\1|p' | sed -n 1p)
[ -n "$story" ] && echo "$story" >"$night/story" || story=$(cat "$night/story")

session=$WORKHORSE_TURN_ID
while [ $# -gt 1 ]; do
    [ "$1" = --resume ] && session=$2
    shift
done
say() { sed "s/SESSION/$session/" "$night/steps/$1.json"; }
is_due() { sh "$night/due.sh" "$1" "$turn"; }

say began
is_due cap && { say cap; exit 1; }
is_due outage && { say outage; exit 1; }
is_due broken && echo "$session" >>"$night/broken"
grep -qx "$session" "$night/broken" && { say broken; exit 1; }
printf %s "/stories/$story/story.md" | sh "$night/steps/$turn.sh" || exit
is_due kill && sh "$night/hang.sh"
[ "$turn" = implement-plan ] && is_due untidy && echo "$story  " >"notes/$story.md"

echo "$story $turn" >>"$night/finished"
if is_due question; then say "$turn.blocked"; elif [ "$turn" = resolve-operator ]; then say "$story"; else say "$turn"; fi
