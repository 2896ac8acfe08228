#!/bin/sh
# Every tool's evaluator: note which proposal is measured, sleep, and print the score that the file states.
read -r name _ _ score proposal <"${BENCH_FILE:-src/value.py}"
[ "$name" = SCORE, ] || exit 1
score=${score%,}
echo "$proposal" >>"$BENCH_NOTES/evaluations"
[ "$BENCH_EVALUATOR_SECONDS" = 0 ] || sleep "$BENCH_EVALUATOR_SECONDS"
echo "{\"score\": $score}"
