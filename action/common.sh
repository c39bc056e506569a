# shellcheck shell=bash
# Shared by the Action's scripts. They must run in macOS's bash 3.2.

# Usage: fail CAUSE HELP. The text may hold an input, so it is escaped for a workflow command.
fail() {
  local message="$1"$'\n'"help: $2"
  message=${message//'%'/%25}
  message=${message//$'\r'/%0D}
  echo "::error title=planward::${message//$'\n'/%0A}"
  exit 1
}

# Prints a path of the runner's in the form that bash uses. They differ on Windows.
shell_path() {
  (cd "$1" && pwd)
}
