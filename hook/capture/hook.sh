# turnlog's hook, written by `turnlog install`. The registered command sources it with the agent and the event as
# $1 and $2, and prints the reply however it ends. Each program that it waits for costs a millisecond: use builtins.
# zsh would forget the command's trap if it began to treat traps as sh does.
[ -z "${ZSH_VERSION-}" ] || { emulate sh && unsetopt posix_traps; }
set +eufC
root=@ROOT@
incoming=@INCOMING@
for_rules_too=@RULES_TOO@
for_rules_only=@RULES_ONLY@
PATH=/usr/bin:/bin:$PATH
started=
umask 077
exec 3<&0

read_sender() {
  sender=
  read -r sender <"$root/sender.pid"
}

# The sender must outlive the hook's process group. macOS has no setsid.
detach() {
  command -v setsid >/dev/null && exec setsid "$@"
  command -v perl >/dev/null && exec perl -e 'setpgrp; exec @ARGV' "$@"
  exec "$@"
}

start_sender() {
  [ -f "$root/bin/turnlog" ] || return
  detach /bin/sh "$root/bin/turnlog" send </dev/null >/dev/null 3<&- 4<&- &
  sender=$! started=$!
  echo "$sender" >"$root/sender.pid"
}

# Runs in the background: it ends a reader that hangs, and starts a sender if the event is not taken.
watch_over() {
  exec >/dev/null 3<&- 4<&-
  # Some agents never close stdin. Input that has stopped is given up on soon if it looks whole, and else in 3 s.
  ticks=0 quiet=0 size=
  while { sleep 0.5 || sleep 1; } && kill -0 "$reader"; do
    ticks=$((ticks + 1)) quiet=$((quiet + 1)) last_size=$size size=$(wc -c <"$1")
    [ "$size" = "$last_size" ] || quiet=0
    [ $quiet != 0 ] && tail -c 4 "$1" | grep -q '}' && quiet=5
    [ $quiet = 5 ] || [ $ticks = 16 ] && kill "$reader" && break
  done
  # A sender takes an event at once. If this one stays, sender.pid was stale or the hook was killed.
  [ -f "$1" ] && sleep 1 && [ -f "$1" ] || exit
  true >"$1.ready"
  trusted=$sender
  read_sender
  [ "$sender" != "$trusted" ] && kill -0 "$sender" || start_sender
}

read_into() {
  cat <&3 >>"$1" &
  reader=$!
  watch_over "$1" &
  [ "$1" = /dev/null ] || kill -0 "$sender" || start_sender
  wait $reader
}

has_rules() {
  for rules in "$root"/loops/*.json; do [ -f "$rules" ] && return; done
}

# Tries the Node that the launcher found last. The launcher itself is the fallback, since another shell costs time.
apply_rules() {
  unset NODE_OPTIONS
  node=
  IFS= read -r node <"$root/node-path"
  reply=$("$node" "$root/bin/rules.cjs" "$1") || reply=$(/bin/sh "$root/bin/turnlog" apply-rules "$1") || exit
  case $reply in
    '{"'*'":"'*'"}') trap 'printf "%s\n" "$reply"; exit 0' EXIT ;;
  esac
}

read_sender
if [ -e "$root/paused" ] || ! { [ -d "$incoming" ] || mkdir -p "$incoming"; }; then
  read_into /dev/null
  exit
fi

# Some agents run another's hooks, and only the environment shows them: see schema/agents/guests.ts.
agent=$1
@GUESTS@

case $for_rules_only in *" $1.$2 "*)
  if [ "$agent" = "$1" ] && has_rules; then apply_rules "$1"; else read_into /dev/null; fi
  exit
  ;;
esac

# Process ids come round again, so a name may be taken.
serial=0
while event=$incoming/$$-$serial.$agent.$2 && { [ -e "$event" ] || [ -e "$event.ready" ]; }; do serial=$((serial + 1)); done

# Caps the file at 16 or 32 MiB, depending on the shell, which is more than the server takes. With the signal
# ignored, a longer write just fails.
trap '' XFSZ
ulimit -S -f 32768
# After a failed write the rest is still read, or the agent would meet a broken pipe.
read_into "$event" || [ $? -gt 128 ] || read_into /dev/null
[ -f "$event" ] || exit

is_for_rules=
case $for_rules_too in *" $agent.$2 "*) has_rules && is_for_rules=1 && exec 4<"$event" ;; esac

# A sender clears sender.pid before its last look at the spool. So once the ready file exists, either that look
# finds the event, or this check finds no sender.
true >"$event.ready"
read_sender
kill -0 "$sender" || start_sender

# An agent may kill the hook's process group when it returns, so wait until a new sender has a group of its own.
tries=0
while [ -n "$started" ] && [ $tries -lt 20000 ] && ! kill -0 "-$started" && kill -0 "$started"; do tries=$((tries + 1)); done

[ -z "$is_for_rules" ] || apply_rules "$1" <&4
