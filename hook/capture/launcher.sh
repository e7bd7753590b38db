#!/bin/sh
# Runs turnlog's commands, written by `turnlog install`. An editor may have no Node on its PATH, and a version
# manager may have removed the one that was used last.
home=@HOME@
# After the home is renamed, this file's own path tells where it is.
[ -f "$home/.turnlog/bin/turnlog.mjs" ] || case $0 in */.turnlog/bin/turnlog) home=${0%/.turnlog/bin/turnlog} ;; esac
root=$home/.turnlog
program=$root/bin/turnlog.mjs
[ "${1-}" != apply-rules ] || program=$root/bin/rules.cjs

# Prints the path of a Node that runs and is new enough. Asking Node for it sees through a version manager's shim.
ask_node() {
  NODE_OPTIONS='' "$1" -p 'parseInt(process.versions.node) >= 20 ? process.execPath : ""' </dev/null
} 2>/dev/null

node=
{ IFS= read -r node <"$root/node-path"; } 2>/dev/null
case ${1-} in
  send | apply-rules)
    # A project's flags for Node, such as --require, have no place in a hook.
    unset NODE_OPTIONS
    # A hook is in a hurry, so its Node is doubted only after a failure.
    "$node" "$program" "$@" && exit
    status=$?
    [ -x "$(ask_node "$node")" ] && exit $status
    ;;
  *) [ -x "$(ask_node "$node")" ] && exec "$node" "$program" "$@" ;;
esac

# Only absolute folders: a hook runs in a workspace, whose own files must never be run.
folders=${PATH-}:@PATH@
on_path=
IFS=:
for folder in $folders; do
  case $folder in /*) on_path=$on_path$folder/node: ;; esac
done

for node in $on_path /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node /opt/local/bin/node \
  "${NVM_DIR:-$home/.nvm}"/versions/node/*/bin/node \
  "$home"/.local/share/fnm/node-versions/*/installation/bin/node \
  "$home/Library/Application Support"/fnm/node-versions/*/installation/bin/node \
  "$home"/.fnm/node-versions/*/installation/bin/node \
  "$home"/.volta/tools/image/node/*/bin/node \
  "$home"/.asdf/installs/nodejs/*/bin/node \
  "$home"/.local/share/mise/installs/node/*/bin/node \
  "$home"/.nodenv/versions/*/bin/node \
  /opt/homebrew/opt/node@*/bin/node /usr/local/opt/node@*/bin/node \
  "$home"/.local/share/cursor-agent/versions/*/node; do
  [ -x "$node" ] || continue
  node=$(ask_node "$node")
  [ -x "$node" ] || continue
  (umask 077 && printf '%s\n' "$node" >"$root/node-path") 2>/dev/null
  exec "$node" "$program" "$@"
done

echo "turnlog: no Node 20 or later was found. Install one; captured events wait until then." >&2
exit 127
