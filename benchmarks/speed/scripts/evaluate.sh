#!/bin/sh
# Every tool's evaluator: note which proposal is measured, sleep, and print the score that the file states.
read -r name _ _ score proposal <"${BENCH_FILE:-src/value.py}"
[ "$name" = SCORE, ] || exit 1
score=${score%,}
echo "$proposal" >>"$BENCH_NOTES/evaluations"
[ "$BENCH_EVALUATOR_SECONDS" = 0 ] || sleep "$BENCH_EVALUATOR_SECONDS"

if [ "$BENCH_CASES" = 0 ]; then
    echo "{\"score\": $score}"
else
    # Each proposal suits some cases better than others, so that the frontier has several members.
    exec awk -v RS='"' -v score="$score" -v proposal="$proposal" '
        BEGIN { printf "{\"cases\": {" }
        NR % 2 == 0 { printf "%s\"%s\": {\"score\": %d}", (NR > 2 ? ", " : ""), $0, score + ($0 + 1) * (proposal + 2) % 41 }
        END { print "}}" }' "$RAMET_CASES"
fi
