# shellcheck shell=bash
# In a container job another user owns the workspace, and git would refuse to read it.
count=${GIT_CONFIG_COUNT:-0}
export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=${GITHUB_WORKSPACE:-$PWD}"
export GIT_CONFIG_COUNT=$((count + 1))
