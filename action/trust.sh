# shellcheck shell=bash
# In a container job another user owns the workspace, and git would refuse to read it. Before 2.38,
# git takes that permission only from a global file, so the job gets one that includes the user's.
if ! git rev-parse --git-dir >/dev/null 2>&1; then
  trusting=$(mktemp "${RUNNER_TEMP:-/tmp}/gitconfig.XXXXXX")
  for file in "${XDG_CONFIG_HOME:-~/.config}/git/config" "${GIT_CONFIG_GLOBAL:-~/.gitconfig}"; do
    git config --file "$trusting" --add include.path "$file"
  done
  export GIT_CONFIG_GLOBAL=$trusting
  git config --global --add safe.directory "${GITHUB_WORKSPACE:-$PWD}"
fi
