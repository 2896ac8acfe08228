#!/bin/sh
# Every tool's agent: take the next proposal of the plan, sleep its time, and add its gain to the parent's score.
# It starts no process but `sleep`, so that an instant seat costs next to nothing.
file=${BENCH_FILE:-src/value.py}

# Only Ramet numbers its calls, so a call claims a number by creating a file. Strides find the end quickly.
number=0
for stride in 1000 100 10; do
    while [ -e "$BENCH_NOTES/claims/$((number + stride))" ]; do number=$((number + stride)); done
done
set -C
until true 2>/dev/null >"$BENCH_NOTES/claims/$number"; do
    [ -e "$BENCH_NOTES/claims/$number" ] || exit 1
    number=$((number + 1))
done
set +C

read -r seconds gain <"$BENCH_NOTES/plan/$number" || exit 1
read -r _ _ _ score _ <"$file" || exit 1
[ "$seconds" = 0 ] || sleep "$seconds"
echo "SCORE, PROPOSAL = $((${score%,} + gain)), $number" >"$file"
# helix reads the first three keys, and Ramet the last.
echo "{\"type\": \"result\", \"is_error\": false, \"result\": \"done\", \"summary\": \"Proposal $number\"}"
