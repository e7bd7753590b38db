# turnlog's hook, written by `turnlog install`. The registered command sources it with the agent and the event as
# $1 and $2, and prints the reply however it ends. Each program that it waits for costs a millisecond: use builtins.
[ -z "${ZSH_VERSION-}" ] || emulate sh
set +eufC
root=@ROOT@
incoming=@INCOMING@
PATH=/usr/bin:/bin:$PATH
umask 077
exec 3<&0

read_sender() {
  sender=
  read -r sender <"$root/sender.pid"
}

# The sender must hold none of the agent's pipes, and must outlive the hook's process group.
start_sender() {
  if command -v setsid >/dev/null; then detach=setsid; else detach= && set -m; fi
  $detach /bin/sh "$root/bin/turnlog" send </dev/null >/dev/null 3<&- 4<&- &
  echo $! >"$root/sender.pid"
}

# Runs beside the reader, and on after the reply.
watch_over() {
  exec >/dev/null 3<&- 4<&-
  # Some agents never close stdin. Input that looks whole gets one second, and any other three.
  for second in 1 2 3; do
    sleep 1
    kill -0 "$reader" || break
    if [ $second = 3 ] || tail -c 4 "$1" | grep -q '}'; then kill "$reader" && sleep 1 && break; fi
  done
  # A sender takes an event at once. If this one is still here, sender.pid was stale or the hook was killed.
  [ -f "$1" ] || exit
  true >"$1.ready"
  trusted=$sender
  read_sender
  [ "$sender" != "$trusted" ] && kill -0 "$sender" || start_sender
}

read_into() {
  cat <&3 >>"$1" &
  reader=$!
  watch_over "$1" &
  wait $reader
}

read_sender
if [ -e "$root/paused" ] || ! { [ -d "$incoming" ] || mkdir -p "$incoming"; }; then
  read_into /dev/null
  exit
fi

# Process ids come round again, so a name may be taken.
serial=0
while event=$incoming/$$-$serial.$1.$2 && { [ -e "$event" ] || [ -e "$event.ready" ]; }; do serial=$((serial + 1)); done

# 16 MiB or more, by shell: past what the server takes. With the signal ignored, a longer write just fails.
trap '' XFSZ
ulimit -S -f 32768
# After a failed write the rest is still read, or the agent would meet a broken pipe.
read_into "$event" || [ $? -gt 128 ] || read_into /dev/null
[ -f "$event" ] || exit

has_rules=
case $1.$2 in
  cursor.postToolUse*) ;;
  cursor.*) for rules in "$root"/loops/*.json; do [ -f "$rules" ] && has_rules=1 && exec 4<"$event" && break; done ;;
esac

true >"$event.ready"
read_sender
kill -0 "$sender" || start_sender

[ -n "$has_rules" ] || exit
reply=$(/bin/sh "$root/bin/turnlog" apply-rules <&4) || exit
case $reply in
  '{"followup_message":"'*'"}') trap 'printf "%s\n" "$reply"; exit 0' EXIT ;;
esac
