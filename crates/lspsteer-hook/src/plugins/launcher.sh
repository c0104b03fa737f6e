#!/bin/sh
# Runs lspsteer for this plugin: the one on PATH, which `lspsteer init` wires too, or else the plugin's own.
plugin=${0%/*}/..
set -f
IFS=:
for folder in $PATH; do
  # A relative folder would lead into the project, and a plugin's own holds this script.
  case $folder in
    /*) [ -x "$folder/lspsteer" ] && [ ! -e "$folder/../hooks/hooks.json" ] && exec "$folder/lspsteer" "$@" ;;
  esac
done
set +f
for program in "$plugin/libexec/lspsteer" "$plugin"/node_modules/@lspsteer/*/bin/lspsteer "$plugin"/../@lspsteer/*/bin/lspsteer; do
  [ -x "$program" ] && exec "$program" "$@"
done

message="lspsteer: its plugin found no program, so edits are not checked. Install lspsteer, and put it on PATH."
if [ "$1" != hook ]; then
  echo "$message" >&2
  exit 127
fi
case $(cat) in
  *'"SessionStart"'*) echo "{\"systemMessage\": \"$message\"}" ;;
  *'"session_start"'*) echo "{\"user\": \"$message\"}" ;;
  *) echo {} ;;
esac
