#!/bin/sh
# Stands in for a headless Claude Code. It does its job at once, unless a test has written it a part.
stage=$HOME/stage
turn=1
while [ -e "$stage/$STANDUP_ROLE.$STANDUP_ITEM.$turn" ]; do turn=$((turn + 1)); done
log=$stage/$STANDUP_ROLE.$STANDUP_ITEM.$turn
{ echo "$*"; cat; } >"$log"

answer() { echo "{\"type\": \"result\", \"structured_output\": {\"outcome\": \"$1\", \"summary\": \"${2:-Did it}\"}}"; }
verdict() { echo "{\"type\": \"result\", \"structured_output\": {\"verdict\": \"$1\", \"notes\": \"${2:-Read it}\"}}"; }
commit() { echo "${2:-$turn}" >"${1:-item-$STANDUP_ITEM}" && git add -A && git commit -qm "Turn $turn"; }
hold() { echo $$ >"$stage/held"; until [ -e "$stage/open" ]; do sleep 0.05; done; }

[ -e "$stage/$STANDUP_ROLE" ] && . "$stage/$STANDUP_ROLE"
if [ "$STANDUP_ROLE" = worker ]; then commit && answer done; else verdict approve; fi
